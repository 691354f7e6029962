package user

import (
	"context"
	"errors"
	"strings"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/modules/internal/accounts"
)

const gecosWidth = 5

// Gecos describes the person behind an account. A field that is not given is left as it is.
// macOS keeps only the full name.
type Gecos struct {
	// FullName is the person's name.
	FullName *string `arg:"fullname"`
	// RoomNumber is the person's room.
	RoomNumber *string `arg:"roomnumber"`
	// WorkPhone is the person's number at work.
	WorkPhone *string `arg:"workphone"`
	// HomePhone is the person's number at home.
	HomePhone *string `arg:"homephone"`
	// Other is free text, and the only one of these that may hold commas.
	Other *string `arg:"other"`
}

func splitGecos(text string) (fields [gecosWidth]string) {
	if host.MacOS {
		return [gecosWidth]string{text}
	}
	copy(fields[:], strings.SplitN(text, ",", gecosWidth))
	return fields
}

// over returns the text that results from setting the given fields, or nil if that changes none.
func (g Gecos) over(old string) (*string, error) {
	if host.MacOS {
		if g.FullName == nil || *g.FullName == old {
			return nil, nil
		}
		return g.FullName, accounts.CheckFields(*g.FullName)
	}
	fields := splitGecos(old)
	for i, field := range [gecosWidth]*string{g.FullName, g.RoomNumber, g.WorkPhone, g.HomePhone, g.Other} {
		if field == nil {
			continue
		}
		if i < gecosWidth-1 && strings.Contains(*field, ",") {
			return nil, errors.New("fullname, roomnumber, workphone and homephone cannot hold a comma")
		}
		fields[i] = *field
	}
	if fields == splitGecos(old) {
		return nil, nil
	}
	return new(strings.TrimRight(strings.Join(fields[:], ","), ",")), accounts.CheckFields(fields[:]...)
}

type gecosArgs struct {
	nameArgs
	// Value is the new text.
	Value string `arg:"value|fullname|roomnumber|workphone|homephone|other,required"`
}

func (g Gecos) set(ctx context.Context, job *engine.Job, name string) (engine.Return, error) {
	user, err := accounts.MustFindUser(ctx, job.Host, name)
	if err != nil {
		return engine.Return{}, err
	}
	text, err := g.over(user.Gecos)
	if err == nil && text != nil {
		err = accounts.On(job.Host).ChangeUser(ctx, name, accounts.Entry{Gecos: text}, false)
	}
	return accounts.Verdict(ctx, job, err)
}

// chfullname sets a user's full name.
func chfullname(ctx context.Context, job *engine.Job, args gecosArgs) (engine.Return, error) {
	return Gecos{FullName: &args.Value}.set(ctx, job, args.Name)
}

// chroomnumber sets a user's room.
func chroomnumber(ctx context.Context, job *engine.Job, args gecosArgs) (engine.Return, error) {
	return Gecos{RoomNumber: &args.Value}.set(ctx, job, args.Name)
}

// chworkphone sets a user's number at work.
func chworkphone(ctx context.Context, job *engine.Job, args gecosArgs) (engine.Return, error) {
	return Gecos{WorkPhone: &args.Value}.set(ctx, job, args.Name)
}

// chhomephone sets a user's number at home.
func chhomephone(ctx context.Context, job *engine.Job, args gecosArgs) (engine.Return, error) {
	return Gecos{HomePhone: &args.Value}.set(ctx, job, args.Name)
}

// chother sets the free text about a user.
func chother(ctx context.Context, job *engine.Job, args gecosArgs) (engine.Return, error) {
	return Gecos{Other: &args.Value}.set(ctx, job, args.Name)
}
