# Runs the user's commands and scripts, and receives files. Each call ends by saying "exit STATUS".

function Invoke-Program([string]$path, [string]$arguments) {
  # This sets the code page of the console, which the program shares. There may be no console.
  try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}
  $process = Start-Program $path $arguments
  $process.WaitForExit()
  $process.ExitCode
}

function Get-PowerShell {
  $shell = Get-LoginShell
  if ($shell -match '(powershell|pwsh)\.exe$') { $shell } else { [IO.Path]::Combine($PSHOME, 'powershell.exe') }
}

function Invoke-Cmd([string]$line) {
  if ($line -match '[\r\n]') { throw "cmd runs only one line: join the commands with &, or set 'shell_type: powershell'" }
  Invoke-Program $env:ComSpec "/d /e:on /v:off /s /c `"$line`""
}

# The command comes twice: as it is for cmd, and as one argument for PowerShell.
function Invoke-Shell([string]$shell, [string]$line, [string]$argument) {
  if ($shell -eq 'powershell' -or ($shell -ne 'cmd' -and (Get-LoginShell) -match '(powershell|pwsh)\.exe$')) {
    Invoke-Program (Get-PowerShell) "-NoProfile -NonInteractive -Command $argument"
  } else {
    Invoke-Cmd $line
  }
}

function Invoke-Script([string]$extension, [string]$arguments) {
  $content = Receive-Block
  $folder = [IO.Path]::Combine([IO.Path]::GetTempPath(), "pinch-pre-flight.$([Guid]::NewGuid())")
  New-Folder $folder (Get-PrivateSddl OICI)
  try {
    $path = [IO.Path]::Combine($folder, "script$extension")
    [IO.File]::WriteAllBytes($path, $content)
    if ($extension -eq '.ps1') {
      Invoke-Program (Get-PowerShell) "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File `"$path`"$arguments"
    } else {
      Invoke-Cmd "`"$path`"$arguments"
    }
  } finally { [IO.Directory]::Delete($folder, $true) }
}

function Receive-File([string]$target, [string]$name, [long]$size) {
  if ($target -match '[/\\]$' -or [IO.Directory]::Exists($target)) { $target = [IO.Path]::Combine($target, $name) }
  $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($target))
  $draft = "$target.$([IO.Path]::GetRandomFileName())"
  $file = [IO.File]::Open($draft, 'CreateNew', 'Write', 'None')
  try {
    try {
      $stdin.BaseStream.CopyTo($file)
      if ($file.Length -ne $size) { throw 'the upload was cut short' }
    } finally { $file.Dispose() }
    if ([IO.File]::Exists($target)) { [IO.File]::Replace($draft, $target, [NullString]::Value) } else { [IO.File]::Move($draft, $target) }
  } finally { [IO.File]::Delete($draft) }
  0
}

# As installed, sshd reads administrators' keys from one file, and ignores that if anyone else can write to it.
function Add-Key([string]$key) {
  $config = [IO.Path]::Combine($env:ProgramData, 'ssh', 'sshd_config')
  $shared = (Get-Identity) -eq $administrators -and [IO.File]::Exists($config) -and
    [IO.File]::ReadAllText($config) -match '(?m)^\s*AuthorizedKeysFile\s.*administrators_authorized_keys'
  $path = [IO.Path]::Combine($env:USERPROFILE, '.ssh', 'authorized_keys')
  if ($shared) { $path = [IO.Path]::Combine($env:ProgramData, 'ssh', 'administrators_authorized_keys') }
  $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
  if (-not [IO.File]::Exists($path)) {
    if ($shared) { New-File $path (Get-PrivateSddl '') } else { New-File $path (Get-PrivateSddl '' (Get-User)) }
  } elseif ($shared -and -not (Test-Private $path)) {
    throw "sshd ignores $path, since others than administrators can change it; check the keys in it, and then its permissions"
  }
  $text = [Text.Encoding]::UTF8.GetString([IO.File]::ReadAllBytes($path))
  if ($text.Contains("`0")) { throw "sshd cannot read $path, which is in UTF-16; save it as UTF-8" }
  if ($text -cnotmatch "(?m)^(?![ \t]*#).*$([Regex]::Escape($key))") {
    $gap = if ($text -and $text[-1] -ne "`n") { "`n" }
    [IO.File]::AppendAllText($path, "$gap$key pinch`n")
  }
  0
}
