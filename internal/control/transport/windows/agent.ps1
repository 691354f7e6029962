# Finds, receives and starts the agent. The controller's call sets $thinDir, $suffix, $wipe, and $agents, which has the
# name and sha256 of the one for each processor.

$pending = 'bootstrap-pending'

# Lists the folders that may hold the cache.
function Get-Cache {
  $places = if ($thinDir) { $thinDir } else { $env:LOCALAPPDATA, $env:TEMP, $env:ProgramData }
  foreach ($place in $places) {
    if ($place) { [IO.Path]::Combine($place, ".pinch-$(Get-Identity)$suffix") }
  }
}

# Whoever owns a link on the way to the folder could point it elsewhere after the check.
function Test-Cache([string]$folder) {
  try {
    if (-not [IO.Directory]::Exists($folder) -or -not (Test-Private $folder)) { return $false }
    for ($step = $folder; $step; $step = [IO.Path]::GetDirectoryName($step)) {
      $link = [IO.File]::GetAttributes($step) -band [IO.FileAttributes]::ReparsePoint
      if ($link -and ($step -eq $folder -or -not (Test-Trusted (Get-Owner $step)))) { return $false }
    }
    $true
  } catch { $false }
}

function Get-OwnCache {
  foreach ($folder in Get-Cache) { if (Test-Cache $folder) { $folder } }
}

# Returns the file, open, if it is intact. While it is open, nobody can change it or rename a folder above it.
function Open-Agent([string]$path, $agent) {
  $file = [IO.File]::Open($path, 'Open', 'Read', 'Read')
  # Unlike the default one, this class is allowed in FIPS mode.
  $hash = [Security.Cryptography.SHA256CryptoServiceProvider]::new().ComputeHash($file)
  if ([BitConverter]::ToString($hash).Replace('-', '') -eq $agent.sha256 -and (Test-Cache ([IO.Path]::GetDirectoryName($path)))) {
    return $file
  }
  $file.Dispose()
}

function Find-Agent($agent) {
  foreach ($folder in Get-OwnCache) {
    # Another run may be writing or wiping a copy.
    try { $paths = [IO.Directory]::GetFiles($folder, "$($agent.name)*.exe") } catch { continue }
    foreach ($path in $paths) {
      try { $file = Open-Agent $path $agent } catch { continue }
      if ($file) { return $file }
    }
  }
}

# What another run is using stays for a later sweep.
function Clear-Cache([string]$folder, [string]$keep) {
  foreach ($path in [IO.Directory]::GetFiles($folder, 'pinch-agent-*')) {
    if ($path -ne $keep) { try { Remove-File $path } catch {} }
  }
}

# Removes the random folders of runs that were killed.
function Clear-Orphan([string]$folder) {
  foreach ($orphan in [IO.Directory]::GetDirectories([IO.Path]::GetDirectoryName($folder), '.pinch-*')) {
    # A wildcard would not do: to Windows, NAME.* also matches NAME.
    if ($orphan -notmatch "pinch-$(Get-Identity)\.\w{8}$") { continue }
    if ([IO.Directory]::GetLastWriteTimeUtc($orphan) -lt [DateTime]::UtcNow.AddDays(-1) -and (Test-Cache $orphan)) {
      try { [IO.Directory]::Delete($orphan, $true) } catch {}
    }
  }
}

function Save-Agent([string]$folder, $agent, [byte[]]$packed) {
  $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($folder))
  New-Folder $folder (Get-PrivateSddl OICI)
  if (-not (Test-Cache $folder)) { throw 'another user owns it or can write to it, or it is behind a link' }
  Clear-Cache $folder
  $path = [IO.Path]::Combine($folder, "$($agent.name).exe")
  try { $target = [IO.File]::Open($path, 'CreateNew', 'Write', 'None') } catch {
    $path = [IO.Path]::Combine($folder, "$($agent.name)-$PID.exe")
    $target = [IO.File]::Open($path, 'CreateNew', 'Write', 'None')
  }
  try {
    try {
      [IO.Compression.GZipStream]::new([IO.MemoryStream]::new($packed), [IO.Compression.CompressionMode]::Decompress).CopyTo($target)
    } finally { $target.Dispose() }
    $file = Open-Agent $path $agent
    if (-not $file) { throw 'the agent arrived damaged, so it was not run' }
    $file
  } catch {
    try { Remove-File $path; [IO.Directory]::Delete($folder) } catch {}
    throw
  }
}

function Receive-Agent($agent) {
  Send-Line "send $($agent.name)"
  $packed = Receive-Block
  $file = $null
  $reasons = foreach ($folder in Get-Cache) {
    # Another run's sweep, or a virus scanner, can get between two steps.
    foreach ($attempt in 1..3) {
      try { $file = Save-Agent $folder $agent $packed; break } catch { $reason = Get-Reason $_ }
      [Threading.Thread]::Sleep(100 * $attempt)
      $file = Find-Agent $agent
      if ($file) { break }
    }
    if ($file) { break }
    "${folder}: $reason"
  }
  if (-not $file) { throw "could not write the agent to $($reasons -join '; nor to '). Set thin_dir to a folder that will do" }
  $file
}

# Returns the agent's file, open.
function Get-Agent {
  $processor = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { "$env:PROCESSOR_ARCHITECTURE" }
  $agent = $agents[$processor]
  if (-not $agent) {
    Send-Line "unsupported $processor"
    exit 1
  }
  $file = Find-Agent $agent
  if (-not $file) { $file = Receive-Agent $agent }
  $folder = [IO.Path]::GetDirectoryName($file.Name)
  try { Clear-Cache $folder $file.Name; Clear-Orphan $folder } catch {}
  $file
}

function Start-Agent($file) {
  $path = $file.Name
  try {
    try { $process = Start-Program $path "--start-agent --marker=${marker}serving" } catch {
      throw "could not start ${path}: $(Get-Reason $_). If a policy or a virus scanner forbids it, allow it, or set thin_dir to a folder that is allowed"
    } finally { $file.Dispose() }
    $process.WaitForExit()
  } finally {
    if ($wipe) { Remove-Agent $path }
  }
  exit $process.ExitCode
}

# A program's file stays locked for a moment after it ends.
function Remove-Agent([string]$path) {
  foreach ($attempt in 1..20) {
    try { Remove-File $path; break } catch { [Threading.Thread]::Sleep(50) }
  }
  try { [IO.Directory]::Delete([IO.Path]::GetDirectoryName($path)) } catch {}
}

# A host is due its bootstrap until it has an agent, of any version, and no note that the bootstrap is pending.
function Test-Due {
  $due = $true
  foreach ($folder in Get-OwnCache) {
    if ([IO.File]::Exists([IO.Path]::Combine($folder, $pending))) { return $true }
    if ([IO.Directory]::GetFiles($folder, 'pinch-agent-*').Length) { $due = $false }
  }
  $due
}

function Add-Note {
  foreach ($folder in Get-OwnCache) { [IO.File]::WriteAllText([IO.Path]::Combine($folder, $pending), '') }
}

function Remove-Note {
  foreach ($folder in Get-OwnCache) { [IO.File]::Delete([IO.Path]::Combine($folder, $pending)) }
}
