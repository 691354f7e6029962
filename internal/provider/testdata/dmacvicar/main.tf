terraform {
  required_providers {
    salt = { source = "pinch/salt" }
  }
}

resource "salt_host" "full" {
  salt_id     = "full"
  host        = "192.0.2.1"
  user        = "ops"
  passwd      = "linux"
  port        = 2222
  sudo        = true
  sudo_user   = "app"
  tty         = false
  priv        = "/keys/ops"
  timeout     = 22
  minion_opts = { saltenv = "dev" }
  thin_dir    = "/var/tmp/thin"
  cmd_umask   = 18
}

resource "salt_host" "least" {
  count   = 2
  salt_id = "least${count.index}"
  host    = "192.0.2.1${count.index}"
  user    = "root"
  passwd  = ""
}

# This one once had more attributes, which the state still has as zeros.
resource "salt_host" "trimmed" {
  salt_id = "trimmed"
  host    = "192.0.2.3"
  user    = "root"
  passwd  = "linux"
}
