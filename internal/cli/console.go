package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/pinch/pinch/internal/cli/output"
)

// console takes turns at the terminal among results, notices, questions and the progress board.
type console struct {
	stdin, stdout, stderr *os.File

	mutex sync.Mutex
	drawn int // the lines of the board that are on the screen
}

func newConsole(stdin, stdout, stderr *os.File) *console {
	return &console{stdin: stdin, stdout: stdout, stderr: stderr}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c *console) interactive() bool { return isTerminal(c.stdin) && isTerminal(c.stderr) }

func (c *console) animated(file *os.File) bool {
	return isTerminal(file) && os.Getenv("TERM") != "dumb" && takesEscapes(file)
}

func (c *console) colorful(file *os.File) bool {
	return c.animated(file) && os.Getenv("NO_COLOR") == ""
}

const (
	red    = "31"
	green  = "32"
	yellow = "33"
	faint  = "2"
)

func paint(enabled bool, color, text string) string {
	if !enabled {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

func (c *console) write(file *os.File, text []byte) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.replaceBoard(nil)
	_, err := file.Write(text)
	return err
}

// notice prints a line, which may hold a host's text, on standard error.
func (c *console) notice(line string) {
	_ = c.write(c.stderr, []byte(output.Escape(line)+"\n")) // there is nowhere left to complain
}

// draw replaces the progress board.
func (c *console) draw(lines []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.replaceBoard(lines)
}

func (c *console) replaceBoard(lines []string) {
	if c.drawn+len(lines) == 0 {
		return
	}
	// Without wrapping, each line takes one row whatever its width.
	frame := "\r" + strings.Repeat("\x1b[A", c.drawn) + "\x1b[J\x1b[?7l"
	for _, line := range lines {
		frame += line + "\n"
	}
	fmt.Fprint(c.stderr, frame+"\x1b[?7h")
	c.drawn = len(lines)
}

// ask puts a question to the operator, and gives up if they interrupt instead.
func (c *console) ask(question string, secret bool, stopping <-chan struct{}) (string, error) {
	terminal := int(c.stdin.Fd())
	type reply struct {
		text string
		err  error
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	select {
	case <-stopping:
		return "", errInterrupted
	default:
	}
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	c.replaceBoard(nil)
	fmt.Fprint(c.stderr, output.Escape(strings.TrimRight(question, " "))+" ")
	replies := make(chan reply, 1)
	go func() { // a read of the terminal cannot be cancelled, so this may last until the program ends
		if secret {
			text, err := term.ReadPassword(terminal)
			fmt.Fprintln(c.stderr)
			replies <- reply{string(text), err}
			return
		}
		text, err := bufio.NewReader(c.stdin).ReadString('\n')
		replies <- reply{strings.TrimSpace(text), err}
	}()
	select {
	case got := <-replies:
		return got.text, got.err
	case <-stopping:
		fmt.Fprintln(c.stderr)
		_ = term.Restore(terminal, state) // echo may be off
		return "", errInterrupted
	}
}
