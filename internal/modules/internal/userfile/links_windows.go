package userfile

import "io/fs"

func linkCount(fs.FileInfo) int { return 1 }
