//go:build windows

// Command standin is a service when it has the argument `service`, and otherwise a stand-in for choco.exe.
// That keeps to the output and the exit codes in Chocolatey's source, and its only feed is the table below.
package main

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

func main() {
	if os.Args[1] == "service" {
		check(svc.Run("", service{os.Args[2]}))
		return
	}
	program, _ := os.Executable()
	check(os.Chdir(filepath.Dir(filepath.Dir(program))))
	record("calls", strings.Join(os.Args[1:], " "))
	os.Exit(choco(os.Args[1], os.Args[2:]))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func record(path, line string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	check(err)
	fmt.Fprintln(file, line)
	check(file.Close())
}

type service struct{ log string }

func (s service) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	record(s.log, "start")
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop}
	for request := range requests {
		if request.Cmd == svc.Stop {
			break
		}
	}
	record(s.log, "stop")
	return false, 0
}

func choco(verb string, args []string) int {
	feed := map[string]string{"git": "2.1.0", "chocolatey-core.extension": "1.4.0", "driver": "1.0.0", "broken": "1.0.0"}
	option := func(name string) string {
		for _, arg := range args {
			if text, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
				return text
			}
		}
		return ""
	}
	switch verb {
	case "--version":
		fmt.Print("2.4.1\r\n")
	case "list":
		fmt.Print("Validation Warnings:\r\n - A pending system reboot request has been detected\r\nId|Version\r\n")
		folders, _ := os.ReadDir("lib")
		for _, folder := range folders {
			if version, err := os.ReadFile(archive(folder.Name())); err == nil {
				fmt.Printf("%s|%s\r\n", folder.Name(), version)
			}
		}
	case "search":
		if feed[args[0]] == "" {
			return 2
		}
		fmt.Printf("%s|%s\r\n", args[0], feed[args[0]])
	case "install", "upgrade":
		name, version := strings.ToLower(args[0]), option("version")
		if _, err := os.Stat(archive(name)); err == nil && verb == "install" && !slices.Contains(args, "--force") {
			return 0
		}
		if version == "" {
			version = feed[name]
		}
		switch name {
		case "git":
			put("chocolatey-core.extension", "1.4.0")
		case "broken":
			fmt.Print("The install of broken was NOT successful.\r\n")
			return 1603
		}
		if put(name, version); name == "driver" {
			return 3010
		}
	case "uninstall":
		check(os.Remove(archive(args[0])))
	case "source":
		sources(args[0], option)
	default:
		return 1
	}
	return 0
}

func archive(name string) string { return filepath.Join("lib", name, name+".nupkg") }

func put(name, version string) {
	check(os.MkdirAll(filepath.Dir(archive(name)), 0o755))
	check(os.WriteFile(archive(name), []byte(version), 0o644))
}

// sources records each password that it can decrypt in the file `passwords`.
func sources(verb string, option func(string) string) {
	const path = `config\chocolatey.config`
	if verb == "add" {
		check(os.MkdirAll("config", 0o755))
		check(os.WriteFile(path, fmt.Appendf(nil, "\ufeff"+`<?xml version="1.0" encoding="utf-8"?>
<chocolatey><sources><source id=%q value=%q disabled="false" priority="0" /></sources></chocolatey>`, option("name"), option("source")), 0o644))
		return
	}
	var config struct {
		Sources []struct {
			ID       string `xml:"id,attr"`
			Value    string `xml:"value,attr"`
			User     string `xml:"user,attr"`
			Password string `xml:"password,attr"`
		} `xml:"sources>source"`
	}
	if text, err := os.ReadFile(path); err == nil {
		check(xml.Unmarshal(text, &config))
	}
	for _, source := range config.Sources {
		fmt.Printf("%s|%s|False|%s||0|False|False|False\r\n", source.ID, source.Value, source.User)
		sealed, err := base64.StdEncoding.DecodeString(source.Password)
		check(err)
		blob := func(data []byte) *windows.DataBlob {
			return &windows.DataBlob{Size: uint32(len(data)), Data: unsafe.SliceData(data)}
		}
		var plain windows.DataBlob
		check(windows.CryptUnprotectData(blob(sealed), nil, blob([]byte("Chocolatey")), 0, nil, 0, &plain))
		record("passwords", string(unsafe.Slice(plain.Data, plain.Size)))
	}
}
