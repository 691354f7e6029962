# One machine that already exists. To create it too, add its resource here and take the address from that.

terraform {
  required_providers {
    salt = { source = "pinch/salt" }
  }
}

variable "base" { type = any }
variable "name" { type = string }
variable "address" { type = string }
variable "role" { type = string }

variable "grains" {
  type    = any
  default = {}
}

variable "pillar" {
  type      = any
  default   = {}
  sensitive = true
}

variable "export_grains" {
  type    = list(string)
  default = []
}

resource "salt_host" "this" {
  salt_id = var.name
  host    = var.address
  grains  = merge(var.base, var.grains, { role = var.role })
  pillar  = var.pillar
}

resource "salt_apply" "this" {
  host          = salt_host.this
  export_grains = var.export_grains
  detect_drift  = true
}

# Whatever uses these waits until the machine is configured.
output "grains" {
  value = salt_apply.this.grains
}
