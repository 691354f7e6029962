# All that only Windows can do. The scripts use no cmdlet, since loading a module can take seconds.

$administrators = 'S-1-5-32-544'

function Get-User { [Security.Principal.WindowsIdentity]::GetCurrent().User.Value }

# An elevated login counts as the Administrators group, so that its user's unelevated programs cannot plant anything.
function Get-Identity {
  $me = [Security.Principal.WindowsIdentity]::GetCurrent()
  $role = [Security.Principal.WindowsBuiltInRole]::Administrator
  if ([Security.Principal.WindowsPrincipal]::new($me).IsInRole($role)) { $administrators } else { $me.User.Value }
}

function Get-Security([string]$path) {
  if ([IO.Directory]::Exists($path)) { [IO.Directory]::GetAccessControl($path) } else { [IO.File]::GetAccessControl($path) }
}

function Get-Owner([string]$path) {
  (Get-Security $path).GetOwner([Security.Principal.SecurityIdentifier]).Value
}

# Lists whoever is allowed to write, delete or change permissions.
function Get-Writer([string]$path) {
  foreach ($rule in (Get-Security $path).GetAccessRules($true, $true, [Security.Principal.SecurityIdentifier])) {
    if ($rule.AccessControlType -eq 'Allow' -and ([int]$rule.FileSystemRights -band 0x500D0156)) { $rule.IdentityReference.Value }
  }
}

# The folder has its permissions from the start. One that exists is left as it is.
function New-Folder([string]$path, [string]$sddl) {
  $security = [Security.AccessControl.DirectorySecurity]::new()
  $security.SetSecurityDescriptorSddlForm($sddl, [Security.AccessControl.AccessControlSections]'Owner, Access')
  $null = [IO.Directory]::CreateDirectory($path, $security)
}

function New-File([string]$path, [string]$sddl) {
  $security = [Security.AccessControl.FileSecurity]::new()
  $security.SetSecurityDescriptorSddlForm($sddl, [Security.AccessControl.AccessControlSections]'Owner, Access')
  $rights = [Security.AccessControl.FileSystemRights]::Write
  [IO.FileStream]::new($path, [IO.FileMode]::CreateNew, $rights, [IO.FileShare]::None, 4096, [IO.FileOptions]::None, $security).Dispose()
}

# Windows deletes no file that is open or running.
function Remove-File([string]$path) { [IO.File]::Delete($path) }

function Get-LoginShell {
  if ($env:SSH_CONNECTION) { [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SOFTWARE\OpenSSH', 'DefaultShell', $null) }
}

# The program inherits the standard handles, so PowerShell never sees its bytes.
function Start-Program([string]$path, [string]$arguments) {
  $start = [Diagnostics.ProcessStartInfo]::new($path, $arguments)
  $start.UseShellExecute = $false
  [Diagnostics.Process]::Start($start)
}
