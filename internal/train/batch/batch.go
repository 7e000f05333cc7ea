// Package batch steps many episodes at once for a learner in another process, with numbers in and out.
//
// It first writes a Shape as one line of JSON. Then each request is an order for every episode: a seed (uint64), a verb
// (uint8), and a choice's kind (uint8), target (uint16) and option (uint32). Each reply is one byte, which says that a
// file that both processes map now holds four arrays, with a row for every episode: rewards (float64), the legal kinds at
// each target (uint32 bits), the numeric view (uint8), and done (uint8). All are little-endian.
package batch

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/immunoorg"
)

// A Shape tells a client what the numbers mean.
type Shape struct {
	Features      []immunoorg.Feature `json:"features"`
	Kinds         []string            `json:"kinds"`
	Targets       int                 `json:"targets"`
	Options       int                 `json:"options"`
	TrainingSeeds uint64              `json:"training_seeds"`
}

// The verbs. Any other leaves an episode as it is.
const (
	step  = 1
	reset = 2
)

const (
	orderBytes = 16
	maxHosts   = 1 << 21 // over all episodes, which bounds the memory
	share      = 64      // fewer episodes are quicker than waking another core
)

type batch struct {
	config   immunoorg.Config
	layout   immunoorg.Layout
	episodes []immunoorg.Episode

	orders                        []byte
	rewards, legal, numbers, done []byte // the parts of the shared file
}

// Serve answers requests until in ends. The episodes differ in seed alone.
func Serve(in io.Reader, out io.Writer, shared *os.File, config immunoorg.Config, episodes int) error {
	b, err := newBatch(shared, config, episodes)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(b.shape()); err != nil {
		return err
	}
	for {
		if _, err := io.ReadFull(in, b.orders); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read a request: %w", err)
		}
		if err := b.obeyAll(); err != nil {
			return err
		}
		if _, err := out.Write([]byte{1}); err != nil {
			return err
		}
	}
}

func newBatch(shared *os.File, config immunoorg.Config, n int) (*batch, error) {
	first, err := immunoorg.New(config)
	if err != nil {
		return nil, err
	}
	b := &batch{config: config, layout: first.Layout()}
	if most := maxHosts / b.layout.Targets(); n < 1 || n > most {
		return nil, fmt.Errorf("a batch of this world holds 1 to %d episodes, not %d", most, n)
	}
	b.episodes, b.orders = make([]immunoorg.Episode, n), make([]byte, n*orderBytes)
	legalAt := 8 * n
	numbersAt := legalAt + 4*n*b.layout.Targets()
	doneAt := numbersAt + n*b.layout.Size()
	// Writing it takes the space now, where a full disk is an error and not a crash.
	if _, err := shared.Write(make([]byte, doneAt+n)); err != nil {
		return nil, err
	}
	reply, err := mmap.Map(shared, mmap.RDWR, 0)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", shared.Name(), err)
	}
	b.rewards, b.legal, b.numbers, b.done = reply[:legalAt], reply[legalAt:numbersAt], reply[numbersAt:doneAt], reply[doneAt:]
	for i := range b.done {
		b.done[i] = 1 // until its first reset
	}
	return b, nil
}

func (b *batch) shape() Shape {
	s := Shape{Features: b.layout.Features(), Targets: b.layout.Targets(), Options: b.layout.Options(), TrainingSeeds: immunoorg.TrainingSeeds}
	for k := range immunoorg.Kind(immunoorg.Kinds) {
		s.Kinds = append(s.Kinds, k.String())
	}
	return s
}

// obeyAll hands the episodes out in shares, since a core that is asleep may join late.
func (b *batch) obeyAll() error {
	n := len(b.episodes)
	var taken atomic.Int64
	work := func() error {
		for {
			from := int(taken.Add(share)) - share
			if from >= n {
				return nil
			}
			if err := b.obey(from, min(from+share, n)); err != nil {
				return err
			}
		}
	}
	var others errgroup.Group
	for range min(runtime.GOMAXPROCS(0), n/share) - 1 {
		others.Go(work)
	}
	return errors.Join(work(), others.Wait())
}

func (b *batch) obey(from, to int) error {
	le, size, legal := binary.LittleEndian, b.layout.Size(), make([]immunoorg.KindSet, b.layout.Targets())
	for i := from; i < to; i++ {
		e, order := &b.episodes[i], b.orders[i*orderBytes:][:orderBytes]
		o, verb, kind := e.Observation(), order[8], immunoorg.Kind(order[9])
		var reward float64
		var err error
		switch {
		case verb == reset:
			config := b.config
			config.Seed = le.Uint64(order)
			err = e.Reset(config)
		case verb != step:
			le.PutUint64(b.rewards[8*i:], 0)
			continue
		case b.done[i] == 1:
			err = immunoorg.ErrDone
		default:
			reward, err = e.Step(o.Choose(immunoorg.Choice{Kind: kind, Target: int(le.Uint16(order[10:])), Option: int(le.Uint32(order[12:]))}))
		}
		if err != nil {
			return fmt.Errorf("episode %d: %w", i, err)
		}
		le.PutUint64(b.rewards[8*i:], math.Float64bits(reward))
		o.Numbers(b.numbers[i*size:][:size])
		o.LegalChoices(legal)
		for target, kinds := range legal {
			le.PutUint32(b.legal[4*(i*len(legal)+target):], uint32(kinds))
		}
		if b.done[i] = 0; o.Done {
			b.done[i] = 1
		}
	}
	return nil
}
