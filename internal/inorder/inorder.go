// Package inorder does numbered jobs on every core, for a caller that takes their results one by one.
package inorder

import (
	"iter"
	"runtime"
)

// Map gives do(0) to do(n-1), and works only a little ahead of its reader.
func Map[T any](n int, do func(i int) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		var pending []chan result
		for next := 0; next < n || len(pending) > 0; pending = pending[1:] {
			for ; next < n && len(pending) < 4*runtime.GOMAXPROCS(0); next++ {
				done, i := make(chan result, 1), next
				pending = append(pending, done)
				go func() {
					value, err := do(i)
					done <- result{value, err}
				}()
			}
			if r := <-pending[0]; !yield(r.value, r.err) {
				return
			}
		}
	}
}
