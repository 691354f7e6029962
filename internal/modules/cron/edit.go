package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// outcome is what an edit did, in the words that Salt's functions return.
type outcome string

const (
	present outcome = "present"
	absent  outcome = "absent"
	added   outcome = "new"
	updated outcome = "updated"
	removed outcome = "removed"
)

func (o outcome) changed() bool { return o != present && o != absent }

// An edit changes a table in memory.
type edit func(*table) outcome

// setJob adds a job, or replaces its old form. A job that changes moves to the end, as in Salt.
func setJob(want job) (edit, error) {
	want.command = strings.TrimSpace(want.command)
	if want.comment != nil {
		want.comment, _ = readComment(strings.Split(*want.comment, "\n"))
	}
	if strings.ContainsAny(want.command+want.identifier, "\r\n") || want.command == "" {
		return nil, errors.New("a job's command and identifier must each be one line")
	}
	for i, field := range want.schedule {
		if want.schedule[i] = strings.ToLower(field); len(strings.Fields(field)) != 1 {
			return nil, fmt.Errorf("the schedule's field %q must be one word", field)
		}
	}
	if !jobLine().MatchString(strings.Join(resolve(want.schedule, nil), " ") + " command") {
		return nil, fmt.Errorf("'%s' is not a schedule; special takes a word such as @daily", strings.Join(want.schedule, " "))
	}
	return func(t *table) outcome {
		j := want
		i := slices.IndexFunc(t.jobs, func(old job) bool { return old.is(j.command, j.identifier) })
		if i < 0 {
			j.schedule = resolve(j.schedule, nil)
			t.jobs = append(t.jobs, j)
			return added
		}
		old := t.jobs[i]
		j.schedule, j.comment = resolve(j.schedule, old.schedule), cmp.Or(j.comment, old.comment)
		if j.String() == old.String() {
			return present
		}
		t.jobs = append(slices.Delete(t.jobs, i, i+1), j)
		return updated
	}, nil
}

// resolve picks a number for each field that is "random" or a range such as 10:20. An earlier pick stays.
func resolve(schedule, old []string) []string {
	schedule = slices.Clone(schedule)
	if len(schedule) == 1 {
		return schedule
	}
	// Every month has a 28th.
	for i, bounds := range [][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}} {
		earlier := "*"
		if len(old) == len(schedule) {
			earlier = old[i]
		}
		low, high := bounds[0], bounds[1]
		keep := earlier != "*"
		if schedule[i] != "random" {
			if _, err := fmt.Sscanf(schedule[i], "%d:%d", &low, &high); err != nil || min(low, high) < 0 || max(low, high) > 59 {
				continue
			}
			low, high = min(low, high), max(low, high)
			n, err := strconv.Atoi(earlier)
			keep = err == nil && low <= n && n <= high
		}
		if schedule[i] = earlier; !keep {
			schedule[i] = strconv.Itoa(low + rand.IntN(high-low+1))
		}
	}
	return schedule
}

// removeJob removes a job whose schedule passes a test.
func removeJob(command, identifier string, scheduled func(job) bool) edit {
	return func(t *table) outcome {
		count := len(t.jobs)
		t.jobs = slices.DeleteFunc(t.jobs, func(j job) bool { return j.is(command, identifier) && scheduled(j) })
		if len(t.jobs) == count {
			return absent
		}
		return removed
	}
}

func setVariable(name, text string) (edit, error) {
	want := variable{name, cmp.Or(text, `""`)}
	if parts := variableLine().FindStringSubmatch(name + "=" + text); parts == nil || parts[1] != name {
		return nil, errors.New("a variable's name must be one word, and its value one line")
	}
	return func(t *table) outcome {
		if !slices.ContainsFunc(t.variables, func(v variable) bool { return v.name == name && v != want }) && slices.Contains(t.variables, want) {
			return present
		}
		was := removeVariable(name)(t)
		if t.variables = append(t.variables, want); was == removed {
			return updated
		}
		return added
	}, nil
}

func removeVariable(name string) edit {
	return func(t *table) outcome {
		count := len(t.variables)
		if t.variables = slices.DeleteFunc(t.variables, func(v variable) bool { return v.name == name }); len(t.variables) == count {
			return absent
		}
		return removed
	}
}
