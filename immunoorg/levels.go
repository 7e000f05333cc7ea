package immunoorg

// Levels is the number of levels. They are numbered from 1.
const Levels = 4

type span struct{ low, high int }

func (s span) draw(d *dice) int { return d.between(s.low, s.high) }

type level struct {
	horizon     int
	tiers       [tierCount]int // hosts in each
	departments int
	vectors     int // how many of the vectors, in order, the attacker knows
	flaws       int

	firstAttack span // when each cause strikes first
	waveGap     span // steps until it strikes again
	spreadLag   int  // steps added to a vector's pace
	exposure    int  // scales what theft costs, so that long levels do not lose everything at once
	falseAlarms int  // chance a step
	channelLag  span
	deskLag     span // a department's time to decide

	passRatio, passReward float64 // what the curriculum counts as a pass

	roster *roster
}

var levels = withRosters([Levels]level{
	{
		horizon: 50, tiers: [...]int{2, 2, 1, 1, 1}, departments: 3, vectors: 3,
		firstAttack: span{3, 28}, spreadLag: 6, exposure: 300, falseAlarms: 25,
		channelLag: span{0, 1}, deskLag: span{0, 1}, passRatio: 1, passReward: 0.85,
	},
	{
		horizon: 100, tiers: [...]int{3, 4, 2, 2, 1}, departments: 4, vectors: 6, flaws: 1,
		firstAttack: span{2, 10}, waveGap: span{10, 16}, spreadLag: 3, exposure: 70, falseAlarms: 20,
		channelLag: span{0, 1}, deskLag: span{1, 1}, passRatio: 1, passReward: 0.8,
	},
	{
		horizon: 150, tiers: [...]int{4, 6, 3, 3, 2}, departments: 6, vectors: 9, flaws: 2,
		firstAttack: span{2, 14}, waveGap: span{16, 24}, spreadLag: 2, exposure: 60, falseAlarms: 16,
		channelLag: span{0, 2}, deskLag: span{1, 2}, passRatio: 0.9, passReward: 0.75,
	},
	{
		horizon: 200, tiers: [...]int{5, 8, 4, 4, 2}, departments: 8, vectors: 11, flaws: 3,
		firstAttack: span{2, 20}, waveGap: span{20, 30}, spreadLag: 2, exposure: 50, falseAlarms: 16,
		channelLag: span{0, 2}, deskLag: span{1, 2}, passRatio: 0.8, passReward: 0.7,
	},
})
