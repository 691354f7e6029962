package service

import (
	"fmt"
	"os"
	"time"
)

// logToFile opens the file for each line, so that it can be rotated. A log that cannot be written stops nothing.
func logToFile(path, line string) {
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640); err == nil {
		defer file.Close()
		fmt.Fprintln(file, time.Now().Format(time.DateTime), line)
	}
}
