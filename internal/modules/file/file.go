// Package file is Salt's file module: files, folders and links, and edits to text.
package file

import (
	"github.com/pinch/pinch/internal/engine"
)

// Module returns the module's states and functions.
func Module() engine.Module {
	return engine.Module{Name: "file", States: states(), Functions: functions()}
}

// WindowsModule returns what the module has on Windows alone.
func WindowsModule() engine.Module {
	return engine.Module{Name: "file", States: []engine.StateFunction{engine.State[Shortcut]("shortcut")}, Functions: []engine.Function{
		engine.Func("get_pgroup", getPrimaryGroup),
		engine.Func("get_pgid", getPrimaryGID),
		engine.Func("chpgrp", setPrimaryGroup),
		engine.Func("set_perms", setPerms),
		engine.Func("get_attributes", getAttributes),
		engine.Func("set_attributes", setAttributes),
	}}
}

func states() []engine.StateFunction {
	signatures := []string{"signature", "source_hash_sig", "signed_by_any", "signed_by_all", "keyring", "gnupghome"}
	return []engine.StateFunction{
		engine.State[Managed]("managed").Refuses(signatures...).Ignores("keep_source"),
		engine.State[Recurse]("recurse").Refuses(signatures...).Ignores("keep_source"),
		engine.State[Directory]("directory"),
		engine.State[Symlink]("symlink").Ignores("follow_symlinks"),
		engine.State[Hardlink]("hardlink"),
		engine.State[Absent]("absent"),
		engine.State[Exists]("exists"),
		engine.State[Missing]("missing"),
		engine.State[Touch]("touch"),
		engine.State[Copy]("copy"),
		engine.State[Rename]("rename"),
		engine.State[Append]("append"),
		engine.State[Prepend]("prepend"),
		engine.State[Replace]("replace"),
		engine.State[Line]("line"),
		engine.State[BlockReplace]("blockreplace"),
		engine.State[Accumulated]("accumulated"),
		engine.State[Comment]("comment"),
		engine.State[Uncomment]("uncomment"),
		engine.State[KeyValue]("keyvalue").Ignores("search_only"),
		engine.State[Serialize]("serialize"),
		engine.State[Decode]("decode"),
		engine.State[Tidied]("tidied"),
		engine.State[Patch]("patch").Refuses(signatures...).Ignores("hash", "dry_run_first"),
	}
}

func functions() []engine.Function {
	return []engine.Function{
		engine.Pure("basename", basename),
		engine.Pure("dirname", dirname),
		engine.Pure("normpath", normpath),
		engine.Pure("join", join),
		engine.Pure("pardir", pardir),

		engine.Func("file_exists", fileExists),
		engine.Func("directory_exists", directoryExists),
		engine.Func("path_exists_glob", pathExistsGlob),
		engine.Func("is_link", isSymlink),
		engine.Func("is_hardlink", isHardlink),
		engine.Func("is_fifo", isPipe),
		engine.Func("is_chrdev", isCharDevice),
		engine.Func("is_blkdev", isBlockDevice),
		engine.Func("readlink", readlink),
		engine.Func("get_user", getUser),
		engine.Func("get_group", getGroup),
		engine.Func("get_uid", getUID),
		engine.Func("get_gid", getGID),
		engine.Func("get_mode", getMode),
		engine.Func("stats", stats),
		engine.Func("lstat", lstat),
		engine.Func("lsattr", lsattr).On(engine.Unix),
		engine.Func("access", mayAccess).On(engine.Unix),
		engine.Func("diskusage", diskUsage),
		engine.Func("user_to_uid", userToUID),
		engine.Func("uid_to_user", uidToUser),
		engine.Func("group_to_gid", groupToGID),
		engine.Func("gid_to_group", gidToGroup),

		engine.Func("read", read),
		engine.Func("seek_read", seekRead),
		engine.Func("readdir", readdir),
		engine.Func("find", find),
		engine.Func("grep", grep).On(engine.Unix),
		engine.Func("search", searchFile),
		engine.Func("contains", contains),
		engine.Func("contains_regex", containsRegex),
		engine.Func("contains_glob", containsGlob),
		engine.Func("get_hash", getHash).Ignores("chunk_size"),
		engine.Func("get_sum", getSum),
		engine.Func("check_hash", checkHash),
		engine.Func("get_source_sum", getSourceSum),
		engine.Func("get_diff", getDiff),
		engine.Func("apply_template_on_contents", applyTemplate),

		engine.Func("write", write),
		engine.Func("append", appendLines),
		engine.Func("prepend", prependLines),
		engine.Func("touch", touch),
		engine.Func("truncate", truncate),
		engine.Func("replace", replace).Ignores("preserve_inode"),
		engine.Func("line", line),
		engine.Func("blockreplace", blockReplace),
		engine.Func("comment", comment),
		engine.Func("uncomment", uncomment),
		engine.Func("comment_line", commentLine),

		engine.Func("mkdir", mkdir),
		engine.Func("makedirs", makeParents),
		engine.Func("makedirs_perms", mkdir),
		engine.Func("remove", remove).Ignores("force"),
		engine.Func("rmdir", rmdir),
		engine.Func("copy", copyPath),
		engine.Func("move", moveFile),
		engine.Func("rename", rename),
		engine.Func("link", link),
		engine.Func("symlink", symlink).Ignores("follow_symlinks"),
		engine.Func("chown", chown),
		engine.Func("lchown", lchown),
		engine.Func("chgrp", chgrp),
		engine.Func("set_mode", setMode),
		engine.Func("chattr", chattr).On(engine.Unix).Refuses("version"),

		engine.Func("list_backups", listBackups),
		engine.Func("restore_backup", restoreBackup),
		engine.Func("delete_backup", deleteBackup),
		engine.Func("remove_backup", deleteBackup),
	}
}
