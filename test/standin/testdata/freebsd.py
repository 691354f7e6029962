#!/usr/bin/python3 -S
"""Stands in for FreeBSD's pw, service, sysrc and pkg, by the name that it is called by.

It takes the options that the real programs take, prints what they print, and refuses all else.
"""
import getopt, json, os, sys


def fail(message, status=1):
    print(f"{program}: {message}", file=sys.stderr)
    sys.exit(status)


def table(path):
    return [line.rstrip("\n").split(":") for line in open(path) if not line.startswith("#")]


def store(path, rows):
    open(path, "w").write("".join(":".join(row) + "\n" for row in rows))


def pw(command, *words):
    letters = {"useradd": "n:u:c:d:g:ms:oL:", "usermod": "n:u:c:d:e:p:g:G:l:s:w:L:H:", "userdel": "n:r",
               "groupadd": "n:g:o", "groupmod": "n:d:g:M:m:", "groupdel": "n:"}[command]
    options, operands = getopt.getopt(words, letters)
    assert not operands
    o = dict(options)
    users, groups, name = table("/etc/master.passwd"), table("/etc/group"), o["-n"]

    def find(rows, key, kind):
        return next((row for row in rows if key in (row[0], row[2])), None) or fail(f"{kind} `{key}' does not exist", 67)

    def free(rows):
        return str(max([1000] + [int(row[2]) for row in rows if int(row[2]) < 32000]) + 1)

    def members(group, add=(), drop=()):
        group[3] = ",".join([m for m in group[3].split(",") if m and m not in drop and m not in add] + list(add))

    if command == "useradd":
        users.append([name, "*", o.get("-u") or free(users), "", "", "0", "0", "User &", "/home/" + name, "/bin/sh"])
        if "-g" not in o:
            groups.append([name, "*", free(groups), ""])
            o["-g"] = name
    if command in ("useradd", "usermod"):
        user = find(users, name, "user")
        for column, option in {0: "-l", 2: "-u", 4: "-L", 5: "-p", 6: "-e", 7: "-c", 8: "-d", 9: "-s"}.items():
            user[column] = o.get(option, user[column])
        if "-g" in o:
            user[3] = find(groups, o["-g"], "group")[2]
        if "-H" in o:
            user[1] = sys.stdin.readline().rstrip("\n") or fail("empty password read on file descriptor 0", 65)
        if o.get("-w") == "none":
            user[1] = ""
        if "-G" in o:
            for group in groups:
                members(group, drop=[name])
            for key in filter(None, o["-G"].split(",")):
                members(find(groups, key, "group"), add=[name])
        if "-m" in o:
            os.makedirs(user[8])
            os.chown(user[8], int(user[2]), int(user[3]))
    elif command == "userdel":
        user = find(users, name, "user")
        users.remove(user)
        groups = [group for group in groups if group[0] != name]
        for group in groups:
            members(group, drop=[name])
        if "-r" in o:
            os.system("rm -r " + user[8])
    elif command == "groupadd":
        groups.append([name, "*", o.get("-g") or free(groups), ""])
    elif command == "groupmod":
        group = find(groups, name, "group")
        group[2] = o.get("-g", group[2])
        group[3] = "" if "-M" in o else group[3]
        members(group, [find(users, m, "user")[0] for m in o.get("-M", o.get("-m", "")).split(",") if m], [o.get("-d")])
    else:
        groups.remove(find(groups, name, "group"))
    store("/etc/master.passwd", users)
    store("/etc/passwd", [[u[0], "*", u[2], u[3], *u[7:]] for u in users])
    store("/etc/group", groups)


def jail(words):
    return ("/jails/" + words[1], words[2:]) if words[0] == "-j" else ("", words)


def service(*words):
    root, words = jail(words)
    variables = {"nginx": "nginx_enable", "mysql-server": "mysql_enable", "hostname": None, "DAEMON": None}
    settings = dict(line.strip().split("=") for line in open(root + "/etc/rc.conf"))
    if words[0] in ("-l", "-e"):
        for name, variable in variables.items():
            if words[0] == "-l" or settings.get(variable) == '"YES"':
                print(name if words[0] == "-l" else "/usr/local/etc/rc.d/" + name)
        return
    name, verb = words
    if name not in variables:
        print(f"{name} does not exist in /etc/rc.d or the local startup\ndirectories (/usr/local/etc/rc.d), or is not executable")
        sys.exit(1)
    variable, pidfile = variables[name], f"{root}/etc/{name}.pid"
    if verb == "rcvar":
        print(f"# {name}\n#")
        if variable:
            print(variable + "=" + settings.get(variable, '"NO"') + '\n#   (default: "")\n')
    elif verb == "onestatus":
        sys.exit(0 if os.path.exists(pidfile) else 1)
    elif verb in ("onestart", "onerestart"):
        open(pidfile, "a").write(verb + "\n")
    elif verb == "onestop":
        os.remove(pidfile)
    else:
        fail(f"unknown directive '{verb}'.")


def sysrc(*words):
    root, (option, _, setting) = jail(words)
    assert option == "-s"
    variable, text = setting.split("=")
    kept = [line for line in open(root + "/etc/rc.conf") if not line.startswith(variable + "=")]
    open(root + "/etc/rc.conf", "w").write("".join(kept) + f'{variable}="{text}"\n')


def pkg(command, *words):
    database = "/var/db/pkg/local.sqlite"
    if not os.path.exists(database) and os.environ.get("ASSUME_ALWAYS_YES") != "yes":
        fail("The package management tool is not yet installed on your system.")
    installed = json.load(open(database)) if os.path.exists(database) else {}
    offered = json.load(open("/repository.json"))
    flags = {"query": ["all"], "rquery": ["no-repo-update"], "install": ["force"], "upgrade": ["dry-run", "no-repo-update"]}
    options, operands = getopt.getopt(words, "", flags.get(command, []))

    def matching(packages, key):
        return [name for name, p in packages.items() if key in (name, p["o"], name + "-" + p["v"])]

    def show(name, package):
        line = operands[0].replace("%n", name)
        for letter, text in package.items():
            line = line.replace("%" + letter, text)
        print(line)

    behind = [name for name, p in installed.items() if p["k"] == "0" and p["v"] != offered[name]["v"]]
    if command == "query":
        for name, package in installed.items():
            show(name, package)
        return
    if command == "rquery":
        names = [name for key in operands[1:] for name in matching(offered, key)]
        for name in names:
            show(name, offered[name])
        sys.exit(0 if names else 1)
    if ("--dry-run", "") in options:
        if behind:
            print(f"The following {len(behind)} package(s) will be affected (of 0 checked):\n\nInstalled packages to be UPGRADED:")
            print("".join(f"\t{name}: {installed[name]['v']} -> {offered[name]['v']} [FreeBSD]\n" for name in behind))
        sys.exit(1 if behind else 0)
    for key in behind if command == "upgrade" else operands:
        if command in ("install", "upgrade"):
            name, *_ = matching(offered, key) or fail(f"No packages available to install matching '{key}' have been found in the repositories")
            installed[name] = dict(offered[name], k="0")
        elif command == "delete":
            del installed[key]
        else:
            installed[key]["k"] = {"lock": "1", "unlock": "0"}[command]
    os.makedirs(os.path.dirname(database), exist_ok=True)
    json.dump(installed, open(database, "w"))


program = os.path.basename(sys.argv[0])
open("/commands", "a").write(" ".join([program] + sys.argv[1:]) + "\n")
globals()[program](*sys.argv[1:])
