package debconf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const cache = "/var/cache/debconf/"

// readAnswers reads debconf's own files, which needs neither Perl nor debconf-utils.
func readAnswers() ([]answer, error) {
	templates, err := readRecords(cache+"templates.dat", "Name", "Type")
	if err != nil {
		return nil, err
	}
	kinds := map[string]string{}
	for _, template := range templates {
		kinds[template["Name"]] = template["Type"]
	}
	var answers []answer
	for _, file := range []string{"config.dat", "passwords.dat"} {
		questions, err := readRecords(cache+file, "Name", "Template", "Value", "Owners")
		if err != nil && (file != "passwords.dat" || !errors.Is(err, fs.ErrPermission)) {
			return nil, err
		}
		for _, question := range questions {
			for owner := range strings.SplitSeq(question["Owners"], ", ") {
				answers = append(answers, answer{owner, question["Name"], kinds[question["Template"]], question["Value"]})
			}
		}
	}
	return answers, nil
}

// readRecords returns some of the fields of each paragraph of a file, which need not exist.
func readRecords(path string, keys ...string) ([]map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading debconf's database: %w", err)
	}
	var records []map[string]string
	for paragraph := range strings.SplitSeq(string(data), "\n\n") {
		record := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			if key, text, _ := strings.Cut(line, ": "); slices.Contains(keys, key) {
				record[key] = text
			}
		}
		if record["Name"] != "" {
			records = append(records, record)
		}
	}
	return records, nil
}
