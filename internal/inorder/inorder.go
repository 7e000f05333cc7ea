// Package inorder does numbered jobs on every core, for a caller that takes their results one by one.
package inorder

import (
	"iter"
	"runtime"
)

// Map gives do(0) to do(n-1), and works only a little ahead of its reader.
func Map[T any](n int, do func(i int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		var pending []chan T
		for next := 0; next < n || len(pending) > 0; pending = pending[1:] {
			for ; next < n && len(pending) < 4*runtime.GOMAXPROCS(0); next++ {
				done, i := make(chan T, 1), next
				pending = append(pending, done)
				go func() { done <- do(i) }()
			}
			if !yield(<-pending[0]) {
				return
			}
		}
	}
}
