package accounts

import (
	"strings"
	"testing"
)

// The hashes come from libxcrypt.
func TestHashLikeAgreesWithCrypt(t *testing.T) {
	for password, want := range map[string]string{
		"secret":   "$6$saltsalt$TVLlQcbpFVof5W3Yz4DTP6gRstiNuHwwTt6GLc1E5n0U0aDehy0S5knV8wiOQSpT0Y77vwPZN.Pq.H91p5hVO1",
		"pässword": "$5$0123456789abcdef$zs1dpkJu8VhoQP34d9Q4lCRoI/6hz0kOEzx1r.qjdg9",
		"old":      "$1$01234567$EQMBDQeiUBJFS8TCGqgJa0",
		"long long long long long long long long long long long long long long long long long long long long ": "$6$rounds=1200$abc$bpy9eGLcKvHf4SEgS7RAsm.lnRpXX1k/stEieatyOVKLje5B.5muh3n2qa7yiefNhLIxXGQvgc6GQ31AlX27M.",
	} {
		for _, existing := range []string{want, "!" + want} {
			if got, err := HashLike(password, existing); err != nil || got != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		}
	}
}

func TestHashLikeSaltsAfresh(t *testing.T) {
	for _, existing := range []string{"", "!", "$y$j9T$salt$hash", "$6$rounds=x$salt$hash"} {
		first, _ := HashLike("secret", existing)
		second, _ := HashLike("secret", existing)
		if !strings.HasPrefix(first, "$6$") || first == second {
			t.Errorf("after %q: %s, then %s", existing, first, second)
		}
	}
}
