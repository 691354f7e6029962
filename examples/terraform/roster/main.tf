terraform {
  required_providers {
    salt = { source = "pinch/salt" }
  }
}

variable "bastion" {
  description = "The address of the only machine that can be reached directly."
  type        = string
}

variable "ssh_user" {
  description = "The login on every machine. It needs sudo without a password."
  type        = string
  default     = "deploy"
}

variable "ssh_key" {
  description = "The file of its private key."
  type        = string
  default     = "~/.ssh/id_ed25519"
}

variable "database" {
  description = "The database's address, as the bastion sees it."
  type        = string
}

variable "web" {
  description = "The web servers' addresses."
  type        = list(string)
}

provider "salt" {
  user         = var.ssh_user
  priv         = var.ssh_key
  sudo         = true
  bastion_host = var.bastion
  timeout      = "5m"
  ssh_options  = ["UserKnownHostsFile=known_hosts"]
}

resource "salt_host" "database" {
  salt_id = "db"
  host    = var.database
  grains  = { role = "database" }
  pillar  = { database = { clients = var.web } }
}

resource "salt_host" "web" {
  count = length(var.web)

  salt_id = "web${count.index + 1}"
  host    = var.web[count.index]
  grains  = { role = "web" }
  pillar  = { database = { address = var.database } }
}
