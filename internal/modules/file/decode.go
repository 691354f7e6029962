package file

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
)

// Decode writes a file from base64, which is a way to keep a binary file in pillar.
type Decode struct {
	// Name is the file's path.
	Name string `arg:"name,required"`
	// EncodedData is the content, in base64.
	EncodedData string `arg:"encoded_data"`
	// ContentsPillar is the pillar key that holds it instead.
	ContentsPillar string `arg:"contents_pillar"`
	// EncodingType can only be base64.
	EncodingType string `arg:"encoding_type" default:"base64"`
	// Checksum is the type of the hashes in the report.
	Checksum string `arg:"checksum" default:"md5"`
}

// Check implements engine.Checker.
func (s Decode) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	content, err := s.content(ctx, job)
	if err != nil {
		return engine.Plan{}, err
	}
	want, err := fetch.HashOf(bytes.NewReader(content), s.Checksum)
	if err != nil {
		return engine.Plan{}, err
	}
	path := expandHome(ctx, job, s.Name)
	changes := value.NewDict("old", nil, "new", want.Sum)
	var preview *value.Dict
	switch has, err := fetch.HashFile(path, s.Checksum); {
	case isMissing(err):
	case err != nil:
		return engine.Plan{}, err
	case has == want:
		return correct(path), nil
	default:
		changes.Set("old", has.Sum)
		preview = changes
	}
	return action(path, "written", preview, changes, func(context.Context) error { return store(job, path, string(content)) }), nil
}

func (s Decode) content(ctx context.Context, job *engine.Job) ([]byte, error) {
	switch {
	case s.EncodingType != "base64":
		return nil, fmt.Errorf("encoding_type can only be base64, not '%s'", s.EncodingType)
	case (s.EncodedData == "") == (s.ContentsPillar == ""):
		return nil, errors.New("give one of encoded_data and contents_pillar")
	case s.ContentsPillar != "":
		found, err := Inline{ContentsPillar: s.ContentsPillar}.lookUp(ctx, job)
		if err != nil {
			return nil, err
		}
		if found == nil {
			return nil, fmt.Errorf("the pillar key '%s' is None", s.ContentsPillar)
		}
		s.EncodedData = value.Raw(found)
	}
	content, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s.EncodedData), ""))
	if err != nil {
		return nil, fmt.Errorf("decoding the content: %w", err)
	}
	return content, nil
}
