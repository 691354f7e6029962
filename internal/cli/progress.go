package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/pinch/pinch/internal/cli/output"
)

// board shows on a terminal how many hosts are done, and what each running one is doing.
type board struct {
	color bool
	total int
	close func()

	mutex        sync.Mutex
	running      map[string]string
	done, failed int
}

// showProgress starts a board, which shows nothing off a terminal.
func (c *console) showProgress(total int) *board {
	b := &board{total: total, color: c.colorful(c.stderr), running: map[string]string{}, close: func() {}}
	if !c.animated(c.stderr) {
		return b
	}
	closed := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer c.draw(nil)
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-closed:
				return
			case <-ticks:
				_, height, _ := term.GetSize(int(c.stderr.Fd()))
				c.draw(b.lines(min(max(height-4, 1), 12)))
			}
		}
	})
	b.close = func() {
		close(closed)
		drawing.Wait()
	}
	return b
}

func (b *board) update(host, activity string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.running[host] = activity; activity == "" {
		delete(b.running, host)
	}
}

func (b *board) finish(failed bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if failed {
		b.failed++
	} else {
		b.done++
	}
}

// lines returns the board, with at most so many hosts on it.
func (b *board) lines(most int) []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	lines := []string{fmt.Sprintf("%s, %d running, %s, %d waiting",
		paint(b.color && b.done > 0, green, fmt.Sprint(b.done, " done")), len(b.running),
		paint(b.color && b.failed > 0, red, fmt.Sprint(b.failed, " failed")), b.total-b.done-b.failed-len(b.running))}
	if b.total == 0 { // an orchestration, whose hosts are not known beforehand
		lines = nil
	}
	hosts := slices.Sorted(maps.Keys(b.running))
	hosts = hosts[:min(len(hosts), most)]
	width := 0
	for _, host := range hosts {
		width = max(width, len(host))
	}
	for _, host := range hosts {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", width, oneLine(host), paint(b.color, faint, oneLine(b.running[host]))))
	}
	return lines
}

func oneLine(text string) string {
	return output.Escape(strings.Join(strings.Fields(fmt.Sprintf("%.200s", text)), " "))
}
