terraform {
  required_providers {
    salt = { source = "pinch/salt" }
  }
}

provider "salt" {
  user         = var.ssh_user
  priv         = var.ssh_key
  sudo         = true
  bastion_host = var.bastion

  # Each machine's key is recorded on first contact, and must stay the same from then on.
  accept_new_host_keys = true
  ssh_options          = ["UserKnownHostsFile=known_hosts"]
}

module "base" {
  source = "./modules/base"

  domain             = "lab.example"
  additional_network = var.additional_network
}

module "server" {
  source = "./modules/server"

  base           = module.base.configuration
  address        = var.server
  admin_password = var.admin_password
}

module "proxy" {
  source = "./modules/proxy"

  base    = module.base.configuration
  address = var.proxy
  server  = module.server.configuration
}

module "client" {
  source   = "./modules/client"
  for_each = var.clients

  base    = module.base.configuration
  name    = each.key
  address = each.value
  server  = module.server.configuration
  proxy   = module.proxy.configuration
}

output "server" {
  value = module.server.configuration
}
