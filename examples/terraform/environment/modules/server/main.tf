variable "base" { type = any }
variable "address" { type = string }

variable "admin_password" {
  type      = string
  sensitive = true
}

module "host" {
  source = "../host"

  base          = var.base
  name          = "server"
  address       = var.address
  role          = "server"
  pillar        = { server = { admin_password = var.admin_password } }
  export_grains = ["nodename", "server_port"]
}

output "configuration" {
  value = {
    address  = var.address
    hostname = module.host.grains.nodename
    port     = module.host.grains.server_port
  }
}
