variable "base" { type = any }
variable "name" { type = string }
variable "address" { type = string }
variable "server" { type = any }
variable "proxy" { type = any }

module "host" {
  source = "../host"

  base    = var.base
  name    = var.name
  address = var.address
  role    = "client"
  grains  = { server = var.server, proxy = var.proxy }
}
