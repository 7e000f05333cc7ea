package immunoorg

// Relucked returns a fork in the same world whose attacker, sensors and business have other luck from now on.
func (e *Episode) Relucked(n int) *Episode {
	fork := e.Fork()
	fork.luck = newLuck(dice(n))
	return fork
}
