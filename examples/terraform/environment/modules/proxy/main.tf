variable "base" { type = any }
variable "address" { type = string }
variable "server" { type = any }

module "host" {
  source = "../host"

  base          = var.base
  name          = "proxy"
  address       = var.address
  role          = "proxy"
  grains        = { server = var.server }
  export_grains = ["nodename"]
}

output "configuration" {
  value = {
    address  = var.address
    hostname = module.host.grains.nodename
  }
}
