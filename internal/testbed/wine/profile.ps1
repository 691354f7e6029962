# Makes PowerShell for Linux do for Pinch's scripts what Windows PowerShell does on Windows.
# An alias outranks a function, so each of these replaces the script's own function of that name.

$ExecutionContext.InvokeProvider.Item.Remove('function:exec', $false)

# This is dot-sourced, since Set-Alias would take time to load its module.
function Set-StandIn([string]$name, [ScriptBlock]$body) {
  $null = $ExecutionContext.InvokeProvider.Item.Set("function:Wine-$name", $body)
  $null = $ExecutionContext.InvokeProvider.Item.Set("alias:$name", "Wine-$name")
}

. Set-StandIn Get-User { 'S-1-5-21-1-2-3-1001' }
. Set-StandIn Get-Identity {
  if ($stdin.BaseStream -isnot [IO.FileStream]) { throw "Windows PowerShell would hang on sshd's pipe, reading it through the console's stream" }
  'S-1-5-32-544'
}
. Set-StandIn Get-LoginShell { $env:PINCH_TEST_LOGIN_SHELL }

# Modes stand in for permissions: the sticky bit for another owner, and writing by others for a grant to Everyone.
. Set-StandIn Get-Owner { param($path) if ([int][IO.File]::GetUnixFileMode($path) -band 512) { 'S-1-5-21-1-2-3-1002' } else { Get-Identity } }
. Set-StandIn Get-Writer { param($path) Get-Identity; if ([int][IO.File]::GetUnixFileMode($path) -band 2) { 'S-1-1-0' } }
. Set-StandIn New-Folder { param($path) $null = [IO.Directory]::CreateDirectory($path, 'UserRead, UserWrite, UserExecute') }
. Set-StandIn New-File { param($path) [IO.File]::WriteAllText($path, '') }

. Set-StandIn Expand-Path {
  param($path)
  [IO.Path]::GetFullPath(([Environment]::ExpandEnvironmentVariables($path) -replace '^C:', "$env:WINEPREFIX/drive_c" -replace '\\', '/'))
}

# Locks stand in for Windows's refusal to delete a file that is open or running.
. Set-StandIn Remove-File {
  param($path)
  if ([IO.File]::Exists($path)) {
    $lock = [IO.File]::Open($path, 'Open', 'Read', 'None')
    try { [IO.File]::Delete($path) } finally { $lock.Dispose() }
  }
}

. Set-StandIn Start-Program {
  param($path, $arguments)
  if ($path -match '(powershell|pwsh)\.exe$') { return [Diagnostics.Process]::Start([Environment]::ProcessPath, $arguments) }
  $line = "`"$path`" $arguments" -replace '"/[^"]*/drive_c(/[^"]*")', { '"C:' + $_.Groups[1].Value.Replace('/', '\') }
  $words = @('-i') + $env:PINCH_TEST_ENVIRON.Split("`n") + "PINCH_TEST_COMMAND_LINE=$line"
  $launcher = $env:PINCH_TEST_LAUNCHER
  if ([IO.File]::Exists($path)) {
    $launcher = 'C:\windows\pipes.exe'
    $words += '/usr/bin/flock', '--shared', '--close', $path
  }
  $process = [Diagnostics.Process]::Start('/usr/bin/env', [string[]]($words + $env:PINCH_TEST_LOADER + $launcher))
  if ([IO.File]::Exists($path)) {
    # The caller's lock must pass to flock without a gap.
    while (-not $process.HasExited -and -not [IO.File]::ReadAllText('/proc/locks').Contains(" $($process.Id) ")) { [Threading.Thread]::Sleep(5) }
  }
  $process
}
