package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// inventory has the properties that place each folder, datacenter, machine and datastore.
type inventory map[reference]map[string]node

func (c *client) inventory(ctx context.Context) (inventory, error) {
	args := []node{c.service("rootFolder").as("container")}
	for _, class := range []string{"Folder", "StoragePod", "Datacenter", "VirtualApp", "VirtualMachine", "Datastore"} {
		args = append(args, leaf("type", class))
	}
	view, err := c.call(ctx, c.service("viewManager"), "CreateContainerView", append(args, leaf("recursive", true))...) // it ends with the session
	if err != nil {
		return nil, err
	}
	return c.retrieve(ctx,
		wanted("Folder", "name", "parent"), wanted("StoragePod", "name", "parent"), wanted("Datastore", "name", "parent"),
		wanted("Datacenter", "name", "parent", "vmFolder", "datastoreFolder"),
		wanted("VirtualApp", "name", "parent", "parentFolder"), wanted("VirtualMachine", "name", "parent", "parentVApp"),
		group("objectSet", view.reference().as("obj"), leaf("skip", true),
			group("selectSet", leaf("type", "ContainerView"), leaf("path", "view")).ofKind("TraversalSpec")),
	)
}

// path returns an object's inventory path, such as /DC0/vm/web1.
func (i inventory) path(object reference) string {
	found, ok := i[object]
	if !ok {
		return "/"
	}
	parent := cmp.Or(found["parentFolder"].reference(), found["parentVApp"].reference(), found["parent"].reference())
	return path.Join(i.path(parent), found["name"].text)
}

// find returns the one object that govc would take a word for: an ID such as vm-42, a name anywhere under a
// folder, or a path, which may start from that folder. Names and paths may have wildcards.
func (i inventory) find(class, noun, folder, word string) (reference, error) {
	if byID := (reference{class, strings.TrimPrefix(word, class+":")}); i[byID] != nil {
		return byID, nil
	}
	var found []reference
	for object := range i {
		if object.class == class && matches(i.path(object), folder, word) {
			found = append(found, object)
		}
	}
	if len(found) == 0 {
		return reference{}, fmt.Errorf("%s '%s' not found", noun, word)
	} else if len(found) == 1 {
		return found[0], nil
	}
	var paths []string
	for _, object := range found {
		paths = append(paths, i.path(object))
	}
	slices.Sort(paths)
	return reference{}, fmt.Errorf("'%s' is %d %ss, such as %s and %s", word, len(found), noun, paths[0], paths[1])
}

func matches(full, folder, word string) bool {
	subject, within := strings.CutPrefix(full, strings.TrimSuffix(folder, "/")+"/")
	if path.IsAbs(word) {
		subject, within = full, true
	} else if !strings.Contains(word, "/") {
		subject = path.Base(full)
	}
	matched, _ := path.Match(path.Clean(word), subject) // a name need not be a sound pattern
	return within && (matched || subject == word)
}
