package vsphere

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// inventory has the properties that place each machine and datastore, and all that can hold one.
type inventory map[reference]map[string]node

func (c *client) inventory(ctx context.Context) (inventory, error) {
	args, filter := []node{c.service("rootFolder").as("container")}, []node{}
	for _, more := range [][]string{
		{"Folder"}, {"StoragePod"}, {"ComputeResource"}, {"ClusterComputeResource"}, {"HostSystem"}, {"ResourcePool"},
		{"Datacenter", "vmFolder", "datastoreFolder"}, {"Datastore", "host"},
		{"VirtualApp", "parentFolder"}, {"VirtualMachine", "parentVApp", "runtime.host", "resourcePool"},
	} {
		args = append(args, leaf("type", more[0]))
		filter = append(filter, wanted(more[0], append([]string{"name", "parent"}, more[1:]...)...))
	}
	view, err := c.call(ctx, c.service("viewManager"), "CreateContainerView", append(args, leaf("recursive", true))...) // it ends with the session
	if err != nil {
		return nil, err
	}
	return c.retrieve(ctx, append(filter, group("objectSet", view.reference().as("obj"), leaf("skip", true),
		group("selectSet", leaf("type", "ContainerView"), leaf("path", "view")).ofKind("TraversalSpec")))...)
}

// path returns an object's usual inventory path, such as /DC0/vm/web1.
func (i inventory) path(object reference) string { return i.paths(object)[0] }

// paths adds to that the ones through its ESXi hosts or resource pools, such as /DC0/host/cluster/esx1/web1.
func (i inventory) paths(object reference) (paths []string) {
	found, ok := i[object]
	if !ok {
		return []string{"/"}
	}
	holders := []node{found["parentFolder"], found["parentVApp"], found["parent"], found["runtime.host"], found["resourcePool"]}
	for _, mount := range found["host"].children {
		holders = append(holders, mount.at("key"))
	}
	for _, holder := range holders {
		// The root folder is not in the inventory, and nor is what the user may not see.
		if holder.text != "" && (paths == nil || i[holder.reference()] != nil) {
			for _, above := range i.paths(holder.reference()) {
				paths = append(paths, path.Join(above, found["name"].text))
			}
		}
	}
	if paths == nil {
		return []string{path.Join("/", found["name"].text)}
	}
	return paths
}

// find returns the one object that govc would take a word for: an ID such as vm-42, a name anywhere under a
// folder, or a path, which may start from that folder. Names and paths may have wildcards.
func (i inventory) find(class, noun, folder, word string) (reference, error) {
	// ESXi's own IDs are bare numbers, which could be another machine's name.
	if id, typed := strings.CutPrefix(word, class+":"); (typed || strings.HasPrefix(id, noun+"-")) && i[reference{class, id}] != nil {
		return reference{class, id}, nil
	}
	var found []reference
	for object := range i {
		if object.class == class && slices.ContainsFunc(i.paths(object), func(full string) bool { return matches(full, folder, word) }) {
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

// matches takes a path that ends in /... for all that is at or under it.
func matches(full, folder, word string) bool {
	subject, within := strings.CutPrefix(full, strings.TrimSuffix(folder, "/")+"/")
	if path.IsAbs(word) {
		subject, within = full, true
	} else if !strings.Contains(word, "/") {
		subject = path.Base(full)
	}
	if top, last := path.Split(path.Clean(word)); last == "..." && word != last {
		return within && strings.HasPrefix(subject+"/", top)
	}
	matched, _ := path.Match(path.Clean(word), subject) // a name need not be a sound pattern
	return within && (matched || subject == word)
}
