package hubclient

import (
	"context"
	"net/http"
)

// UsersPrefix starts the paths of the calls on Users, which only the hub's own machine can make.
const UsersPrefix = Prefix + "users/"

// Users keeps the credentials of a hub's API.
type Users interface {
	// AddUser makes a user, and returns its secret, which cannot be read again.
	AddUser(ctx context.Context, user User) (string, error)
	// RemoveUser also ends the user's sessions and streams.
	RemoveUser(ctx context.Context, name string) error
	// Users lists them by name.
	Users(ctx context.Context) ([]User, error)
	// CA returns the PEM certificate that clients verify the hub with.
	CA(ctx context.Context) (string, error)
}

// User is a user of the API, and all that it may do. Its patterns are globs.
type User struct {
	Name  string
	Rules []Rule
	// Keys are the IDs whose keys and tokens it manages, and Orchestrations the SLS files that it may run on the hub.
	Keys, Orchestrations []string
}

// Rule allows some functions on the hosts with some IDs.
type Rule struct{ Hosts, Functions []string }

// UsersHandler serves users to Clients, below UsersPrefix.
func UsersHandler(users Users) http.Handler {
	mux := http.NewServeMux()
	handle(mux, "users/add", users.AddUser)
	handle(mux, "users/remove", withoutReply(users.RemoveUser))
	handle(mux, "users/list", withoutRequest(users.Users))
	handle(mux, "users/ca", withoutRequest(users.CA))
	return mux
}

// AddUser implements Users.
func (c Client) AddUser(ctx context.Context, user User) (string, error) {
	return call[string](ctx, c, "users/add", user)
}

// RemoveUser implements Users.
func (c Client) RemoveUser(ctx context.Context, name string) error {
	return c.tell(ctx, "users/remove", name)
}

// Users implements Users.
func (c Client) Users(ctx context.Context) ([]User, error) {
	return call[[]User](ctx, c, "users/list", none{})
}

// CA implements Users.
func (c Client) CA(ctx context.Context) (string, error) {
	return call[string](ctx, c, "users/ca", none{})
}
