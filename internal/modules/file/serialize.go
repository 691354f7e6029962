package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/data"
	"github.com/pinch/pinch/internal/lang/serial"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Serialize writes data to a file as YAML, JSON or another format.
type Serialize struct {
	// Name is the file's absolute path.
	Name string `arg:"name,required"`
	// Dataset is the data.
	Dataset any `arg:"dataset"`
	// DatasetPillar is the pillar key that holds it instead.
	DatasetPillar word `arg:"dataset_pillar"`
	// Serializer is the format, such as yaml or json.
	Serializer string `arg:"serializer|formatter" default:"yaml"`
	// SerializerOpts lists options for writing, such as `- indent: 4`.
	SerializerOpts options `arg:"serializer_opts"`
	// MergeIfExists merges the data into what the file holds.
	MergeIfExists bool `arg:"merge_if_exists"`
	// DeserializerOpts lists options for reading that.
	DeserializerOpts options `arg:"deserializer_opts"`
	// Create, when False, does nothing if the file does not exist.
	Create bool `arg:"create" default:"true"`
	Ownership
	// Mode is the permissions in octal.
	Mode *host.Mode `arg:"mode"`
	Encoding
	Writing
}

// options is a mapping, which may be written as a list of mappings.
type options struct{ all *value.Dict }

// UnmarshalValue implements bind.Unmarshaler.
func (o *options) UnmarshalValue(v any) error {
	items, isList := value.Items(v)
	if !isList && v != nil {
		items = []any{v}
	}
	o.all = value.NewDict()
	for _, item := range items {
		pairs, ok := item.(*value.Dict)
		if !ok {
			return errors.New("each option must be written as `- name: value`")
		}
		o.all.Update(pairs)
	}
	return nil
}

// Check implements engine.Checker.
func (s Serialize) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	path, err := absolute(ctx, job, s.Name)
	if err != nil {
		return engine.Plan{}, err
	}
	if !s.Create && !isFile(path) {
		return engine.Satisfied("%s does not exist, and create is False", path), nil
	}
	s.Serializer = strings.ToLower(s.Serializer)
	dataset, dataErr := s.dataset(ctx, job)
	p, err := s.resolve(ctx, job, s.Mode)
	if err := cmp.Or(dataErr, err); err != nil {
		return engine.Plan{}, err
	}
	file := wholeFile{Writing: s.Writing, path: path, perms: p, follow: true}
	if s.MergeIfExists && isFile(path) {
		old, merged, err := s.merge(path, dataset)
		switch {
		case err != nil:
			return engine.Plan{}, err
		case old != nil && value.Equal(old, merged):
			return file.plan(ctx, job)
		case old != nil:
			dataset, file.summary = merged, dataDiff(old, merged)
		}
	}
	if file.content, err = s.text(ctx, dataset); err != nil {
		return engine.Plan{}, err
	}
	plan, err := file.plan(ctx, job)
	if !s.ShowChanges && plan.Preview.Has("newfile") {
		plan.Preview.Set("diff", hiddenDiff)
	}
	return plan, err
}

func (s Serialize) dataset(ctx context.Context, job *engine.Job) (dataset any, err error) {
	switch dataset = s.Dataset; {
	case s.DatasetPillar == "":
	case value.Truth(dataset):
		return nil, errors.New("give dataset or dataset_pillar, not both")
	default:
		dataset, err = Inline{ContentsPillar: string(s.DatasetPillar), AllowEmpty: true}.lookUp(ctx, job)
	}
	if err == nil && dataset == nil {
		err = errors.New("there is no data: give dataset or dataset_pillar")
	}
	return dataset, err
}

// merge returns the file's data, or nil if it has none, and that with the dataset merged in.
func (s Serialize) merge(path string, dataset any) (old, merged *value.Dict, err error) {
	e, err := startEdit(path)
	if err != nil || strings.TrimSpace(e.before) == "" {
		return nil, nil, err
	}
	existing, err := serial.Deserialize(s.Serializer, e.before, s.DeserializerOpts.all)
	if err != nil {
		return nil, nil, fmt.Errorf("reading %s to merge into it: %w", path, err)
	} else if existing == nil {
		return nil, nil, nil
	}
	old, oldIsMapping := existing.(*value.Dict)
	added, isMapping := dataset.(*value.Dict)
	if !oldIsMapping || !isMapping {
		return nil, nil, fmt.Errorf("merge_if_exists needs both the dataset and %s to hold a mapping", path)
	}
	merged, err = data.Merge(old, added, "recurse", false)
	return old, merged, err
}

func (s Serialize) text(ctx context.Context, dataset any) (*fetch.File, error) {
	style := value.NewDict()
	switch s.Serializer {
	case "yaml":
		if style.Set("default_flow_style", false); s.Charset != "" {
			style.Set("allow_unicode", true)
		}
	case "json":
		style = value.NewDict("indent", 2, "separators", value.Tuple{",", ": "}, "sort_keys", true)
	}
	style.Update(s.SerializerOpts.all)
	text, err := serial.Serialize(s.Serializer, dataset, style)
	if err != nil {
		return nil, err
	}
	return s.encode(ctx, fetch.Bytes([]byte(text+"\n")))
}

// dataDiff returns the new and old values of the keys that a merge changed, in Salt's form.
func dataDiff(old, merged *value.Dict) *value.Dict {
	changed := value.NewDict()
	for key, after := range merged.All() {
		switch before, existed := old.Lookup(key); {
		case !existed:
			changed.Set(key, value.NewDict("new", after, "old", "<_null_>"))
		case value.Equal(before, after):
		case old.Dict(key) != nil && merged.Dict(key) != nil:
			changed.Set(key, dataDiff(old.Dict(key), merged.Dict(key)))
		default:
			changed.Set(key, value.NewDict("new", after, "old", before))
		}
	}
	return changed
}
