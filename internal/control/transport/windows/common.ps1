# What every script has. The loader sets $stdin, and the controller $marker and $setPath.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$stdout = [Console]::OpenStandardOutput()

# Writing bytes keeps the console's code page out of it.
function Send-Line([string]$text, $stream = $stdout) {
  $bytes = [Text.Encoding]::UTF8.GetBytes($marker + ($text -replace '\s+', ' ') + "`n")
  $stream.Write($bytes, 0, $bytes.Length)
  $stream.Flush()
}

# The comma stops PowerShell from unrolling the array.
function Receive-Block {
  $size = $stdin.ReadInt32()
  $bytes = $stdin.ReadBytes($size)
  if ($bytes.Length -ne $size) { throw 'the upload was cut short' }
  , $bytes
}

function Expand-Path([string]$path) {
  [IO.Path]::GetFullPath([Environment]::ExpandEnvironmentVariables($path))
}

function Get-Reason($failure) { $failure.Exception.GetBaseException().Message }

function Test-Trusted([string]$sid) { $sid -in (Get-Identity), $administrators, 'S-1-5-18' }

# Says whether only this user, administrators and the system can change a file or folder.
function Test-Private([string]$path) {
  foreach ($sid in @(Get-Owner $path) + @(Get-Writer $path)) {
    if (-not (Test-Trusted $sid)) { return $false }
  }
  $true
}

# Returns permissions that give a file or folder to this user, administrators and the system, and inherit nothing.
function Get-PrivateSddl([string]$inheritance, [string]$me = (Get-Identity)) {
  $sddl = "O:${me}D:P(A;$inheritance;FA;;;SY)(A;$inheritance;FA;;;BA)"
  if ($me -eq $administrators) { $sddl } else { "$sddl(A;$inheritance;FA;;;$me)" }
}

# A login shell that is PowerShell turns every failing status into 1, so the script says how it ended.
function Invoke-Main([ScriptBlock]$main) {
  Send-Line begin ([Console]::OpenStandardError())
  Send-Line begin
  try {
    if ($setPath) { $env:PATH = [Environment]::ExpandEnvironmentVariables($setPath) }
    & $main
  } catch {
    Send-Line "failed $(Get-Reason $_)"
    exit 1
  }
}
