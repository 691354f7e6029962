package mysql

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pinch/pinch/internal/engine"
	"github.com/pinch/pinch/internal/host"
	"github.com/pinch/pinch/internal/lang/value"
	"github.com/pinch/pinch/internal/modules/internal/fetch"
	"github.com/pinch/pinch/internal/modules/internal/tool"
)

// answer is what a user's statements gave.
type answer struct {
	results  [][]*value.Dict
	affected int // by the last statement
	took     time.Duration
}

const countColumn = "pinch_rows_affected"

func (c Conn) ask(ctx context.Context, job *engine.Job, database, script string) (answer, error) {
	c.ConnDB = database
	started := time.Now()
	// As in Salt, %% stands for %. The script may end in a comment, or with another delimiter.
	script = strings.ReplaceAll(strings.TrimPrefix(script, "\ufeff"), "%%", "%")
	if !strings.Contains(strings.ToLower(script), "delimiter") {
		script += "\n;\nSELECT ROW_COUNT() AS " + countColumn
	}
	results, err := c.script(ctx, job, script+"\n")
	got := answer{results: results, took: time.Since(started)}
	if last := len(results) - 1; last >= 0 && len(results[last]) == 1 && results[last][0].Has(countColumn) {
		got.affected, _ = strconv.Atoi(results[last][0].Text(countColumn))
		got.results = results[:last]
	}
	return got, err
}

// report describes the answer in Salt's form. Rows are mappings, or else lists in the order of the columns.
func (a answer) report(mappings bool) *value.Dict {
	report := value.NewDict("query time", value.NewDict("human", a.took.Round(100*time.Microsecond).String(), "raw", fmt.Sprintf("%.5f", a.took.Seconds())))
	if len(a.results) == 0 {
		report.Set("rows affected", max(a.affected, 0))
		return report
	}
	columns, rows := value.NewList(), value.NewList()
	for i, row := range slices.Concat(a.results...) {
		if i == 0 {
			columns.Items = row.Keys()
		}
		cells := value.NewList()
		for _, cell := range row.All() {
			cells.Append(cell)
		}
		rows.Append(map[bool]any{true: row, false: cells}[mappings])
	}
	report.Update(value.NewDict("rows returned", len(rows.Items), "columns", columns, "results", rows))
	return report
}

type queryArgs struct {
	// The database to start in.
	Database string `arg:"database,required"`
	// The statements.
	Query string `arg:"query,required"`
	Conn
}

// query runs statements, and returns their rows as text, or else the number of rows that the last one changed.
func query(ctx context.Context, job *engine.Job, args queryArgs) (*value.Dict, error) {
	got, err := args.ask(ctx, job, args.Database, args.Query)
	return got.report(false), err
}

type fileQueryArgs struct {
	// The database to start in.
	Database string `arg:"database,required"`
	// The statements' file: a salt:// or HTTP(S) URL, or a path on the host.
	File string `arg:"file_name,required"`
	Conn
}

// fileQuery is mysql.query for the statements in a file.
func fileQuery(ctx context.Context, job *engine.Job, args fileQueryArgs) (*value.Dict, error) {
	script, err := fetch.Read(ctx, job, args.File)
	if err != nil {
		return nil, err
	}
	return query(ctx, job, queryArgs{args.Database, string(script), args.Conn})
}

// Query holds what the states that run statements share.
type Query struct {
	// A label.
	Name string `arg:"name"`
	// The database to start in.
	Database string `arg:"database,required"`
	// Where the result goes: a file's path, or the word grain.
	Output string `arg:"output"`
	// The grain for the result.
	Grain string `arg:"grain"`
	// The key for the result within that grain.
	Key string `arg:"key"`
	// When False, do nothing once the output exists.
	Overwrite bool `arg:"overwrite" default:"true"`
	// Make sure first that the database exists.
	CheckDBExists bool `arg:"check_db_exists" default:"true"`
	Conn
}

func (q Query) hasOutput(job *engine.Job) bool {
	switch {
	case q.Output != "grain":
		_, err := os.Stat(q.Output)
		return err == nil
	case q.Key != "":
		return job.Grains.Dict(q.Grain).Has(q.Key)
	}
	return job.Grains.Has(q.Grain)
}

func (q Query) plan(ctx context.Context, job *engine.Job, script string) (engine.Plan, error) {
	if q.Output == "grain" && q.Grain == "" {
		return engine.Plan{}, errors.New("output: grain needs the argument 'grain'")
	}
	if !q.Overwrite && q.hasOutput(job) {
		return engine.Satisfied("The output is there already, and overwrite is False"), nil
	}
	if q.CheckDBExists {
		if exists, err := dbExists(ctx, job, Database{q.Database, q.Conn}); err != nil {
			return unread(err)
		} else if !exists {
			return engine.Blocked(nil, fmt.Errorf("there is no database %s", q.Database)), nil
		}
	}
	return tool.Measured("The query", "run in "+q.Database, func(ctx context.Context) (*value.Dict, error) {
		got, err := q.ask(ctx, job, q.Database, script)
		if err != nil {
			return nil, err
		}
		return value.NewDict("query", "Executed"), q.store(ctx, job, got)
	}), nil
}

func (q Query) store(ctx context.Context, job *engine.Job, got answer) error {
	report := got.report(true)
	switch q.Output {
	case "":
		return nil
	case "grain":
		if q.Key != "" {
			grain := job.Grains.Dict(q.Grain).Clone()
			grain.Set(q.Key, report)
			report = grain
		}
		_, err := job.Call(ctx, "grains.setval", value.NewArgs(q.Grain, report))
		return err
	}
	rows := slices.Concat(got.results...)
	if len(got.results) == 0 {
		rows = []*value.Dict{report}
	}
	var text []byte
	for _, row := range rows {
		for name, cell := range row.All() {
			text = fmt.Appendf(text, "%s:%s\n", name, value.Str(cell))
		}
	}
	return host.WriteBytes(q.Output, text, host.WriteOptions{})
}

// Run runs statements, on every run unless overwrite or a requisite says otherwise.
type Run struct {
	Query
	// The statements.
	Statements string `arg:"query,required"`
}

// Check implements engine.Checker.
func (r Run) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	return r.plan(ctx, job, r.Statements)
}

// RunFile runs the statements in a file, on every run unless overwrite or a requisite says otherwise.
type RunFile struct {
	Query
	// The statements' file: a salt:// or HTTP(S) URL, or a path on the host.
	File string `arg:"query_file,required"`
}

// Check implements engine.Checker.
func (r RunFile) Check(ctx context.Context, job *engine.Job) (engine.Plan, error) {
	script, err := fetch.Read(ctx, job, r.File)
	if errors.Is(err, os.ErrNotExist) && !strings.Contains(r.File, "://") {
		return engine.Blocked(nil, err), nil
	} else if err != nil {
		return engine.Plan{}, err
	}
	return r.plan(ctx, job, string(script))
}
