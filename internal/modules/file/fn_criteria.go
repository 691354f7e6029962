package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/lazy"
	"github.com/pinch/pinch/internal/lang/pyre"
)

func newCriterion(ctx context.Context, job *engine.Job, name, text string) (criterion, error) {
	if text == "" {
		return nil, errors.New("it has no value")
	}
	switch name {
	case "name", "iname", "regex", "iregex":
		return byName(name, text)
	case "type", "delete":
		return byType(strings.ReplaceAll(text, "a", "bcdpfls"))
	case "owner", "group":
		return byOwner(ctx, job, name == "owner", text)
	case "size":
		return bySize(text)
	case "mtime":
		return byAge(text)
	case "grep":
		re, err := pyre.Compile(text, 0)
		return func(path string, info fs.FileInfo) (bool, error) {
			return pathArgs{path}.holds(ctx, job, func(content string) (bool, error) { return search(re, content) })
		}, err
	}
	return nil, errors.New("it is not supported by Pinch")
}

func byName(option, pattern string) (criterion, error) {
	var flags pyre.Flags
	if option[0] == 'i' {
		flags = pyre.IgnoreCase
	}
	if strings.HasSuffix(option, "name") {
		pattern = strings.NewReplacer(".", `\.`, "?", ".?", "*", ".*").Replace(pattern) + "$"
	}
	re, err := pyre.Compile(pattern, flags)
	return func(path string, _ fs.FileInfo) (bool, error) {
		_, name := filepath.Split(path)
		return prefixes{re}.match(name)
	}, err
}

func byType(letters string) (criterion, error) {
	if strings.Trim(letters, "bcdpfls, ") != "" {
		return nil, errors.New("the types are the letters b, c, d, p, f, l and s")
	}
	return func(path string, info fs.FileInfo) (bool, error) {
		entry, err := describe(path, false)
		return strings.Contains(letters, fileKinds[info.Mode().Type()].letter) || isLink(entry) && strings.Contains(letters, "l"), err
	}, nil
}

func byOwner(ctx context.Context, job *engine.Job, user bool, names string) (criterion, error) {
	var wanted []perms
	for _, name := range words(names) {
		owner := Ownership{Group: name}
		if user || host.Windows { // where a file's group is its owner
			owner = Ownership{User: name}
		}
		p, err := owner.resolveNow(ctx, job, nil)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, p)
	}
	return func(path string, info fs.FileInfo) (bool, error) {
		return slices.ContainsFunc(wanted, func(p perms) bool {
			lacking, err := p.lacking(path, info)
			return err == nil && lacking.Len() == 0
		}), nil
	}, nil
}

func bySize(text string) (criterion, error) {
	var size, unit byteCount
	amount := strings.TrimLeft(text, "+-")
	if err := errors.Join(size.UnmarshalValue(amount), unit.UnmarshalValue("1"+strings.TrimLeft(amount, "0123456789."))); err != nil {
		return nil, err
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		has := byteCount(info.Size())
		switch text[0] {
		case '-':
			return has <= size, nil
		case '+':
			return has >= size, nil
		}
		return size <= has && has < size+unit, nil
	}, nil
}

var (
	intervalSyntax = lazy.Regexp(`^[+-]?(\s*\d+\.?\d*\s*[wdhms])+$`)
	intervalPart   = lazy.Regexp(`([\d.]+)\s*(\w)`)
)

func byAge(text string) (criterion, error) {
	if text = strings.ToLower(strings.TrimSpace(text)); !intervalSyntax().MatchString(text) {
		return nil, fmt.Errorf("'%s' is not an interval such as 1w2d or -30m", text)
	}
	units := map[string]time.Duration{"w": 7 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	limit := time.Now()
	for _, part := range intervalPart().FindAllStringSubmatch(text, -1) {
		number, err := strconv.ParseFloat(part[1], 64)
		if err != nil {
			return nil, err
		}
		limit = limit.Add(-time.Duration(number * float64(units[part[2]])))
	}
	return func(_ string, info fs.FileInfo) (bool, error) {
		return info.ModTime().After(limit) == (text[0] == '-'), nil
	}, nil
}
