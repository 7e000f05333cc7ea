package immunoorg

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// A Move is an action as a client sent it.
type Move struct {
	Action    Action
	Reasoning []byte // may share the parsed bytes; the simulator never reads it
}

// ParseAction reads an action in the manifest's JSON form. An error means that it is malformed, and
// names the cause. A target, port or flaw that does not exist parses, and makes an illegal move.
func (e *Episode) ParseAction(data []byte) (Move, error) {
	var f actionFields
	if err := f.decode(data, false); err != nil {
		return Move{}, err
	}
	if !f.typed {
		return Move{}, errors.New("action_type is required: tactical, strategic or diagnostic")
	}
	f.Action.Kind = f.kinds[f.actionType]
	for _, k := range f.kinds {
		if f.Action.Kind == Wait && k != Wait {
			return Move{}, fmt.Errorf("action_type is %s, but %s is a %s action", f.actionType, k, k.Type())
		}
	}
	return f.resolve(&e.seen), nil
}

// ParseCall reads the arguments of the tool that ToolSchema describes. They are those of ParseAction,
// with one field, action, in place of the type and the three sub-actions.
func (e *Episode) ParseCall(data []byte) (Move, error) {
	var f actionFields
	if err := f.decode(data, true); err != nil {
		return Move{}, err
	}
	if !f.typed {
		return Move{}, errors.New("action is required")
	}
	return f.resolve(&e.seen), nil
}

type actionFields struct {
	Move
	target, secondary []byte
	kinds             [len(actionTypeNames)]Kind
	actionType        ActionType
	typed             bool
}

func (f *actionFields) decode(data []byte, asCall bool) error {
	var d jx.Decoder
	d.ResetBytes(data)
	if t := d.Next(); t != jx.Object {
		return fmt.Errorf("an action must be an object, not %s", t)
	}
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		err = f.decodeField(&d, fields.Key(), asCall)
	}
	if err = cmp.Or(err, fields.Err()); err == nil && d.Skip() != io.EOF { //nolint:errorlint // a wrapped EOF is a value cut short
		err = errors.New("more follows the action")
	}
	return err
}

func (f *actionFields) decodeField(d *jx.Decoder, key []byte, asCall bool) (err error) {
	switch string(key) {
	case "target":
		f.target, err = decodeString(d, key)
		return err
	case "secondary_target":
		f.secondary, err = decodeString(d, key)
		return err
	case "reasoning":
		f.Reasoning, err = decodeString(d, key)
		return err
	case "parameters":
		return f.decodeParameters(d, key)
	case "metadata": // OpenEnv's clients add it
		if _, err := is(d, jx.Object, key); err != nil {
			return err
		}
		return d.Skip()
	}
	if asCall {
		return f.decodeCallField(d, key)
	}
	return f.decodeManifestField(d, key)
}

func (f *actionFields) decodeCallField(d *jx.Decoder, key []byte) error {
	if string(key) != "action" {
		return fmt.Errorf("unknown argument %.60q; the arguments are action, target, secondary_target, parameters and reasoning", key)
	}
	name, err := decodeString(d, key)
	if f.Action.Kind, f.typed = kindsByName[string(name)]; err == nil && !f.typed {
		return fmt.Errorf("unknown action %.60q; choose one of %s", name, kindList(allKinds))
	}
	return err
}

var subActionKeys = [...]string{"tactical_action", "strategic_action", "diagnostic_action"}

func (f *actionFields) decodeManifestField(d *jx.Decoder, key []byte) error {
	family := indexOf(subActionKeys[:], key)
	if family == None && string(key) != "action_type" {
		return fmt.Errorf("unknown action field %.60q; the fields are action_type, %s, target, secondary_target, parameters and reasoning",
			key, strings.Join(subActionKeys[:], ", "))
	}
	name, err := decodeString(d, key)
	if err != nil || name == nil {
		return err
	}
	if family == None {
		t := indexOf(actionTypeNames[:], name)
		if t == None {
			return fmt.Errorf("unknown action_type %.60q; choose tactical, strategic or diagnostic", name)
		}
		f.actionType, f.typed = ActionType(t), true
		return nil
	}
	k, known := kindsByName[string(name)]
	switch {
	case !known:
		return fmt.Errorf("unknown %s %.60q; choose one of %s, or leave it out to wait", key, name, kindList(ActionType(family).Kinds()))
	case k != Wait && k.Type() != ActionType(family):
		return fmt.Errorf("%s is not a %s; send it as %s", k, key, subActionKeys[k.Type()])
	}
	f.kinds[family] = k
	return nil
}

// decodeParameters skips names that it does not know, since the manifest allows any object.
func (f *actionFields) decodeParameters(d *jx.Decoder, key []byte) error {
	if ok, err := is(d, jx.Object, key); !ok {
		return skipNull(d, err)
	}
	a := &f.Action
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		switch key := fields.Key(); indexOf(parameterNames[:], key) {
		case int(stepsParameter):
			a.Steps, err = decodeCount(d, key)
		case int(portParameter):
			a.Port, err = decodeCount(d, key)
		case int(flawParameter):
			var name []byte
			name, err = decodeString(d, key)
			a.Flaw = Flaw(max(0, slices.Index(flawNames[:], normal(string(name)))))
		case int(authoritiesParameter):
			a.Authorities, err = decodeKinds(d, key)
		default:
			err = d.Skip()
		}
	}
	return cmp.Or(err, fields.Err())
}

// is reports whether the next value has the wanted type. Null counts as absent, and any other type is an error.
func is(d *jx.Decoder, want jx.Type, key []byte) (bool, error) {
	got := d.Next()
	if got != want && got != jx.Null {
		return false, fmt.Errorf("%s must be of type %s, not %s", key, want, got)
	}
	return got == want, nil
}

func skipNull(d *jx.Decoder, err error) error {
	if err != nil {
		return err
	}
	return d.Null()
}

func decodeString(d *jx.Decoder, key []byte) ([]byte, error) {
	if ok, err := is(d, jx.String, key); !ok {
		return nil, skipNull(d, err)
	}
	return d.StrBytes()
}

func decodeCount(d *jx.Decoder, key []byte) (int, error) {
	if ok, err := is(d, jx.Number, key); !ok {
		return 0, skipNull(d, err)
	}
	n, err := d.Float64()
	if err != nil || n < 1 || n != math.Trunc(n) {
		return 0, fmt.Errorf("%s must be a whole number from 1", key)
	}
	return int(min(n, math.MaxInt32)), nil
}

func decodeKinds(d *jx.Decoder, key []byte) (set KindSet, err error) {
	if ok, err := is(d, jx.Array, key); !ok {
		return 0, skipNull(d, err)
	}
	items, err := d.ArrIter()
	for err == nil && items.Next() {
		var name []byte
		name, err = decodeString(d, []byte("each of new_authorities"))
		k, known := kindsByName[string(name)]
		if err == nil && !known {
			err = fmt.Errorf("unknown action %.60q in %s; choose from %s", name, key, kindList(approvable))
		}
		set.add(k)
	}
	return set, cmp.Or(err, items.Err())
}

func indexOf(names []string, name []byte) int {
	for i, n := range names {
		if n == string(name) {
			return i
		}
	}
	return None
}

func (f *actionFields) resolve(o *Observation) Move {
	switch a := &f.Action; a.Kind.Target() {
	case HostTarget:
		a.Target = o.findHost(f.target)
	case DepartmentTarget, DepartmentPair:
		a.Target, a.Secondary = o.findDepartment(f.target), o.findDepartment(f.secondary)
	case NoTarget:
	}
	return f.Move
}

// normal forgives the letter case and stray spaces that people and models type.
func normal(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// AppendAction appends an action in the manifest's JSON form. A target that does not exist is left out.
func (o *Observation) AppendAction(dst []byte, a Action) []byte {
	b := text(dst).s(`{"action_type":`).quoted(a.Kind.Type().String())
	if a.Kind != Wait {
		b = b.s(`,`).quoted(subActionKeys[a.Kind.Type()]).s(`:`).quoted(a.Kind.String())
	}
	return b.arguments(o, a)
}

// AppendCall appends it in the form that ParseCall reads.
func (o *Observation) AppendCall(dst []byte, a Action) []byte {
	return text(dst).s(`{"action":`).quoted(a.Kind.String()).arguments(o, a)
}

// arguments finishes an action's object.
func (b text) arguments(o *Observation, a Action) text {
	a.trim()
	spec := &specs[a.Kind]
	if id := o.targetID(a.Kind, a.Target); id != "" {
		b = b.s(`,"target":`).quoted(id)
	}
	if id := o.targetID(a.Kind, a.Secondary); id != "" && spec.target == DepartmentPair {
		b = b.s(`,"secondary_target":`).quoted(id)
	}
	if spec.parameter == noParameter || spec.parameter == portParameter && a.Port < 1 {
		return b.s(`}`)
	}
	b = b.s(`,"parameters":{`).quoted(parameterNames[spec.parameter]).s(`:`)
	switch spec.parameter {
	case authoritiesParameter:
		b = b.kinds(a.Authorities)
	case flawParameter:
		b = b.quoted(flawNames[a.Flaw%flawCount])
	default:
		b = b.int(a.Steps + a.Port)
	}
	return b.s(`}}`)
}

// targetID returns the id of what an action of kind k would mean by index i, or "".
func (o *Observation) targetID(k Kind, i int) string {
	switch target := specs[k].target; {
	case i < 0 || target == NoTarget:
	case target == HostTarget && i < len(o.Hosts):
		return o.HostID(i)
	case target != HostTarget && i < len(o.Departments):
		return o.DepartmentID(i)
	}
	return ""
}
