package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// A parcel is a value of any size, under a name that can be written once. It is the input of workflows that never
// begin, so it needs no store but Temporal, and no retention ends it before it is released.
const (
	parcelType = "thymus-parcel"
	pieceBytes = 250 << 10               // Temporal warns of a payload from 256 KiB, and refuses one over 2 MiB
	maxParcel  = record.MaxFileMiB << 20 // unpacked
)

var (
	packer   = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) })
	unpacker = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxParcel)) })
)

var (
	errTaken    = errors.New("the parcel has been written")
	errTooLarge = fmt.Errorf("it is over the limit of %d MiB", maxParcel>>20)
)

func isMissing(err error) bool {
	_, missing := errors.AsType[*serviceerror.NotFound](err)
	return missing
}

// put writes the first piece last, so that a parcel is there whole or not at all.
func (f *Fleet) put(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	pack, errPacker := packer()
	if err = errors.Join(err, errPacker); err != nil {
		return err
	}
	if len(data) > maxParcel {
		return errTooLarge
	}
	pieces := slices.Collect(slices.Chunk(pack.EncodeAll(data, nil), pieceBytes))
	next := ""
	for i, piece := range slices.Backward(pieces) {
		id := name
		if i > 0 {
			id += "/" + rand.Text()
		}
		err := f.persist(ctx, func() error {
			_, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
				ID: id, TaskQueue: parcelType, StartDelay: kept, WorkflowExecutionTimeout: time.Hour,
				WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
			}, parcelType, piece, next)
			return err
		})
		switch taken := temporal.IsWorkflowExecutionAlreadyStartedError(err); {
		case taken && i == 0:
			return errTaken
		case err != nil && !taken:
			return err
		}
		next = id
	}
	return nil
}

// get returns the ids of the pieces, for release.
func (f *Fleet) get(ctx context.Context, name string, value any) (ids []string, err error) {
	var packed []byte
	for id := name; id != ""; {
		var piece []byte
		ids = append(ids, id)
		err := f.persist(ctx, func() error {
			events := f.temporal.GetWorkflowHistory(ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
			return readInput(events, &piece, &id)
		})
		if err != nil {
			return nil, err
		}
		if packed = append(packed, piece...); len(packed) > maxParcel || len(piece) == 0 {
			return nil, fmt.Errorf("%s is not a parcel that Thymus wrote", name)
		}
	}
	unpack, err := unpacker()
	if err != nil {
		return nil, err
	}
	data, err := unpack.DecodeAll(packed, nil)
	if err != nil {
		return nil, fmt.Errorf("unpack %s: %w", name, err)
	}
	return ids, json.Unmarshal(data, value)
}

// readInput takes a history's first event.
func readInput(events client.HistoryEventIterator, arguments ...any) error {
	if !events.HasNext() {
		return errors.New("a workflow has no history")
	}
	first, err := events.Next()
	if err != nil {
		return err
	}
	return converter.GetDefaultDataConverter().FromPayloads(first.GetWorkflowExecutionStartedEventAttributes().GetInput(), arguments...)
}

// release leaves workflows to the namespace's retention. One that it misses ends in time by itself.
func (f *Fleet) release(ctx context.Context, ids ...string) {
	for _, id := range ids {
		_ = f.temporal.TerminateWorkflow(ctx, id, "", "collected")
	}
}
