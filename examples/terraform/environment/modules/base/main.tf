# Settings that all machines share. The host module hands them to each one as grains.

variable "domain" { type = string }
variable "additional_network" { type = string }

output "configuration" {
  value = {
    domain                  = var.domain
    additional_network      = var.additional_network
    additional_network_mask = cidrnetmask(var.additional_network)
  }
}
