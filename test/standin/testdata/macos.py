#!/usr/bin/python3 -S
"""Stands in for macOS's dscacheutil, dscl, dseditgroup, launchctl and plutil, and for brew, by the name that it is called by.

It takes the options that the real programs take, prints what they print, and refuses all else.
"""
import getopt, json, os, sys

DIRECTORY = "/directory.json"


def fail(message, status=1):
    print(message, file=sys.stderr)
    sys.exit(status)


def load(path, default=None):
    return json.load(open(path)) if os.path.exists(path) else default


def save(path, content):
    json.dump(content, open(path, "w"))


def dscacheutil(*words):
    if words == ("-flushcache",):
        return
    _, category, *condition = words
    keys = {"user": {"uid": "UniqueID", "gid": "PrimaryGroupID", "dir": "NFSHomeDirectory", "shell": "UserShell", "gecos": "RealName"},
            "group": {"gid": "PrimaryGroupID"}}[category]
    for name, record in load(DIRECTORY)[category.title() + "s"].items():
        entry = {"name": name, "password": "*", **{key: record.get(attribute, "") for key, attribute in keys.items()}}
        if record.get("GroupMembership"):
            entry["users"] = "".join(member + " " for member in record["GroupMembership"])
        if not condition or entry[condition[1]] == condition[2]:
            print("".join(f"{key}: {text}\n" for key, text in entry.items()))


def dscl(node, command, path, *words):
    directory = load(DIRECTORY)
    _, kind, name = path.split("/")
    records = directory[kind]
    if name not in records and command != "-create":
        fail("<dscl_cmd> DS Error: -14009 (eDSUnknownNodeName)", 185)
    if command == "-create":
        records.setdefault(name, {})[words[0]] = words[1]
    elif command == "-read":
        print(f"{words[0]}: {records[name][words[0]]}") if words[0] in records[name] else fail("No such key: " + words[0], 0)
    elif command == "-passwd" and not words:
        records[name].update(AuthenticationAuthority=";ShadowHash;HASHLIST:<SALTED-SHA512-PBKDF2>", secret=sys.stdin.readline()[:-1])
    elif command == "-delete":
        records[name][words[0]].remove(words[1]) if words else records.pop(name)
    elif command == "-change" and words[0] == "RecordName":
        records[words[2]] = records.pop(words[1])
    elif command == "-change":
        records[name][words[0]] = [words[2] if text == words[1] else text for text in records[name][words[0]]]
    else:
        fail("usage: dscl", 255)
    save(DIRECTORY, directory)


def dseditgroup(*words):
    options, (name,) = getopt.getopt(words, "qo:i:a:d:t:")
    o, directory = dict(options), load(DIRECTORY)
    groups = directory["Groups"]
    if o["-o"] == "create":
        groups[name] = {"PrimaryGroupID": str(501 + len(groups)), "GroupMembership": []}
    if name not in groups:
        fail("Group not found.", 64)
    if o.get("-a", o.get("-d", "root")) not in directory["Users"]:
        fail("Record was not found.", 200)
    group = groups.pop(name) if o["-o"] == "delete" else groups[name]
    group["PrimaryGroupID"] = o.get("-i", group["PrimaryGroupID"])
    others = [member for member in group.get("GroupMembership", []) if member not in (o.get("-a"), o.get("-d"))]
    group["GroupMembership"] = others + ([o["-a"]] if "-a" in o else [])
    save(DIRECTORY, directory)


def property_list(path):
    import plistlib
    return plistlib.load(open(path, "rb"))


def plutil(option, key, form, *words):
    assert option == "-extract" and words[:2] == ("-o", "-")
    found = property_list(words[2])
    for part in key.split("."):
        found = found[part] if isinstance(found, dict) and part in found else fail("Could not extract value, error: No value at that key path")
    print(found if isinstance(found, str) and form == "raw" else json.dumps(found))


def launchctl(command, target="", path=None):
    if (command, target) == ("kickstart", "-k"):
        target = path
    state = load("/launchd.json", {"loaded": {}, "disabled": {}})
    loaded, disabled, label = state["loaded"], state["disabled"], target.rpartition("/")[2]
    if command == "list":
        print("PID\tStatus\tLabel\n" + "".join(f"-\t0\t{name}\n" for name in loaded), end="")
    elif command == "print-disabled":
        rows = "".join(f'\t\t"{name}" => {"disabled" if off else "enabled"}\n' for name, off in disabled.items())
        print("\n\tdisabled services = {\n" + rows + "\t}")
    elif command in ("enable", "disable"):
        disabled[label] = command == "disable"
    elif command == "bootstrap":
        job = property_list(path)
        if job["Label"] in loaded or disabled.get(job["Label"], job.get("Disabled")):
            fail("Bootstrap failed: 5: Input/output error", 5)
        loaded[job["Label"]] = {"domain": target, "running": job.get("KeepAlive") is True}
    elif label not in loaded or target != loaded[label]["domain"] + "/" + label:
        fail(f'Could not find service "{label}" in domain for system', 113)
    elif command == "print":
        print(target + " = {\n" + ("\tstate = running\n\tpid = 77\n" if loaded[label]["running"] else "\tstate = not running\n") + "}")
    elif command == "kickstart":
        loaded[label]["running"] = True
    else:
        assert command == "bootout"
        del loaded[label]
    save("/launchd.json", state)


def brew(command, *words):
    if os.getuid() == 0 or not os.access(".", os.R_OK) or os.environ["HOME"] != "/Users/admin":
        fail("Error: Running Homebrew as root is extremely dangerous and no longer supported.")
    offered, prefix = load("/repository.json"), "/opt/homebrew/"
    taps, pins = os.listdir(prefix + "Taps"), prefix + "var/homebrew/pinned/"
    operands = [word for word in words if not word.startswith("--")]

    def room(p):
        return prefix + ("Caskroom/" if p.get("cask") else "Cellar/") + p["name"]

    def installed(p):
        return sorted(os.listdir(room(p))) if os.path.isdir(room(p)) else []

    def current(p):
        return p["version"] + (f"_{p['revision']}" if p.get("revision") else "")

    def find(key):
        usable = [p for p in offered if p["tap"].startswith("homebrew/") or p["tap"].replace("/", "+") in taps]
        return next((p for p in usable if key in (p["name"], p["tap"] + "/" + p["name"], *p.get("aliases", []))), None) or fail(
            f'Error: No available formula with the name "{key}".')

    def describe(p):
        full = p["name"] if p["tap"].startswith("homebrew/") else p["tap"] + "/" + p["name"]
        if p.get("cask"):
            return {"token": p["name"], "full_token": full, "name": ["An App"], "tap": p["tap"], "version": p["version"],
                    "installed": (installed(p) or [None])[0]}
        return {"name": p["name"], "full_name": full, "tap": p["tap"], "aliases": p.get("aliases", []), "license": None,
                "versions": {"stable": p["version"], "head": None, "bottle": True}, "revision": p.get("revision", 0),
                "installed": [{"version": v} for v in installed(p)], "pinned": os.path.exists(pins + p["name"])}

    def report(packages, form):
        print(json.dumps({"formulae": [form(p) for p in packages if not p.get("cask")], "casks": [form(p) for p in packages if p.get("cask")]}))

    behind = [p for p in offered if installed(p) and current(p) not in installed(p)]
    if command == "info":
        report([p for p in offered if installed(p)] if "--installed" in words else [find(key) for key in operands], describe)
    elif command == "outdated":
        report(behind, lambda p: {"name": p["name"], "current_version": current(p), "pinned": os.path.exists(pins + p["name"])})
    elif command == "tap":
        os.mkdir(prefix + "Taps/" + operands[0].replace("/", "+")) if operands else print("\n".join(taps).replace("+", "/"))
    elif command != "update":
        for p in [find(key) for key in operands] or [p for p in behind if not os.path.exists(pins + p["name"])]:
            if command in ("pin", "unpin"):
                (os.mkdir if command == "pin" else os.rmdir)(pins + p["name"])
                continue
            assert command in ("install", "upgrade", "uninstall") and bool(installed(p)) == (command != "install")
            os.system("rm -rf " + room(p))
            if command != "uninstall":
                os.makedirs(room(p) + "/" + current(p))


program = os.path.basename(sys.argv[0])
open("/commands", "a").write(" ".join([program] + sys.argv[1:]) + "\n")
globals()[program](*sys.argv[1:])
