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

variable "server" {
  description = "The server's address, as the bastion sees it."
  type        = string
}

variable "proxy" {
  description = "The proxy's address."
  type        = string
}

variable "clients" {
  description = "Each client's address, by its name."
  type        = map(string)
}

variable "admin_password" {
  description = "The password of the server's administrator."
  type        = string
  sensitive   = true
}

variable "additional_network" {
  description = "A second network that every machine should know of."
  type        = string
  default     = "192.168.5.0/24"
}
