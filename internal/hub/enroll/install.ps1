#ps1_sysnative
# Installs Pinch's agent as a service that dials its hub. Run it as an administrator, then delete it: it holds a token.
#   powershell -NoProfile -ExecutionPolicy Bypass -File install.ps1
$ErrorActionPreference = 'Stop'
if ($ExecutionContext.SessionState.LanguageMode -ne 'FullLanguage') { throw 'pinch: a policy constrains PowerShell here: have it allow this script' }
$enrolment = '@ENROLMENT@'

function Read-Head($stream) {
    $head = ''
    while (-not $head.EndsWith("`r`n`r`n", 'Ordinal')) {
        $next = $stream.ReadByte()
        if ($next -lt 0 -or $head.Length -gt 16384) { throw 'the reply is not HTTP' }
        $head += [char]$next
    }
    if ($head -notmatch '^HTTP/1\.. 200') { throw ('the reply is ' + ($head.Split("`r")[0] -replace '[^ -~]')) }
    $head
}

function Send-Request($stream, $lines) {
    $bytes = [Text.Encoding]::ASCII.GetBytes(($lines -join "`r`n") + "`r`n`r`n")
    $stream.Write($bytes, 0, $bytes.Length)
    Read-Head $stream
}

function Open-Route([uri]$hub, [uri]$proxy) {
    $first = if ($proxy) { $proxy } else { $hub }
    $client = [Net.Sockets.TcpClient]::new($first.IdnHost, $first.Port)
    $client.ReceiveTimeout = 120000
    $stream = $client.GetStream()
    if ($proxy) {
        $target = "$($hub.Host):$($hub.Port)"
        $lines = "CONNECT $target HTTP/1.1", "Host: $target"
        if ($proxy.UserInfo) {
            $login = [Text.Encoding]::UTF8.GetBytes([uri]::UnescapeDataString($proxy.UserInfo))
            $lines += 'Proxy-Authorization: Basic ' + [Convert]::ToBase64String($login)
        }
        $null = Send-Request $stream $lines
    }
    $stream
}

# The machine's own roots count for nothing: the chain must be sound, and have a pinned certificate in it.
function Test-Pinned($certificate, $sent, $ca) {
    $pinned = [Security.Cryptography.X509Certificates.X509Certificate2Collection]::new()
    foreach ($block in [regex]::Matches($ca, 'BEGIN CERTIFICATE-----([^-]+)')) {
        $pinned.Import([Convert]::FromBase64String($block.Groups[1].Value))
    }
    $chain = [Security.Cryptography.X509Certificates.X509Chain]::new()
    $policy = $chain.ChainPolicy
    $policy.RevocationMode = 'NoCheck'
    $policy.VerificationFlags = 'AllowUnknownCertificateAuthority'
    $null = $policy.ApplicationPolicy.Add([Security.Cryptography.Oid]::new('1.3.6.1.5.5.7.3.1'))
    $policy.ExtraStore.AddRange($pinned)
    $policy.ExtraStore.AddRange($sent.ChainPolicy.ExtraStore)
    foreach ($link in $sent.ChainElements) { $null = $policy.ExtraStore.Add($link.Certificate) }
    if (-not $chain.Build([Security.Cryptography.X509Certificates.X509Certificate2]$certificate)) { return $false }
    if ($chain.ChainStatus | Where-Object { $_.Status -notin 'NoError', 'UntrustedRoot', 'PartialChain' }) { return $false }
    $wanted = @($pinned | ForEach-Object { [Convert]::ToBase64String($_.RawData) })
    [bool]($chain.ChainElements | Where-Object { $wanted -ccontains [Convert]::ToBase64String($_.Certificate.RawData) })
}

# Returns the hash that the hub gives for the download.
function Receive-Agent($route, $name, $ca, $arch, $file) {
    $verdict = @{}
    $tls = [Net.Security.SslStream]::new($route, $false, {
        param($source, $certificate, $sent, $errors)
        $verdict.Refused = $errors -notin 'None', 'RemoteCertificateChainErrors' -or -not (Test-Pinned $certificate $sent $ca)
        -not $verdict.Refused
    })
    try {
        try { $tls.AuthenticateAsClient($name, $null, 'Tls12', $false) }
        catch { if ($verdict.Refused) { throw 'its certificate does not pass with the pinned CA' } else { throw } }
        $head = Send-Request $tls "GET /agents/windows-$arch HTTP/1.0", 'Host: @NAME@'
        Save-Stream $tls $file
        [regex]::Match($head, '(?im)^@DIGEST@: (\w+)').Groups[1].Value
    } finally { $tls.Dispose() }
}

function Save-Stream($stream, $file) {
    $out = [IO.File]::Create($file)
    try { $stream.CopyTo($out) } finally { $out.Dispose() }
}

function Assert-Hash($file, $wanted) {
    $hash = [Security.Cryptography.SHA256]::Create().ComputeHash([IO.File]::ReadAllBytes($file))
    if (([BitConverter]::ToString($hash) -replace '-') -ne $wanted) { throw 'the agent is damaged: its hash is wrong' }
}

# Tries each hub through HTTPS_PROXY, if that is set, and then directly.
function Get-FromHubs($arches, $file) {
    $settings = ConvertFrom-Json $enrolment
    $proxies = @($null)
    if ($env:HTTPS_PROXY) {
        $proxy = ($env:HTTPS_PROXY -replace '^(?!\w+://)', 'http://') -as [uri]
        if (-not $proxy) { throw 'HTTPS_PROXY is not a URL' }
        $proxies = $proxy, $null
    }
    foreach ($pause in 0, 1, 2, 4, 8, 16) {
        Start-Sleep $pause
        $failures = @()
        $reached = $false
        foreach ($hub in [uri[]]$settings.hubs) { foreach ($proxy in $proxies) { foreach ($arch in $arches) {
            # A hub with its own CA has one name, whatever address leads to it.
            foreach ($name in '@NAME@', $hub.IdnHost) {
                try {
                    $route = Open-Route $hub $proxy
                    $reached = $true
                    Assert-Hash $file (Receive-Agent $route $name $settings.ca $arch $file)
                    return
                } catch { $failures += "$($hub.Authority): $($_.Exception.GetBaseException().Message)" }
            }
        } } }
        # Only a network that is not up yet is worth waiting for.
        if ($reached) { break }
    }
    throw "no hub gave an agent for $($arches[0]): $(($failures | Select-Object -Unique) -join '; ')"
}

function Get-Agent($carried, $file) {
    # A 32-bit PowerShell has the machine's own processor in the first. Windows on ARM also runs x64 programs.
    $processor = @($env:PROCESSOR_ARCHITEW6432, $env:PROCESSOR_ARCHITECTURE -ne $null)[0]
    $arches = @{ AMD64 = @('amd64'); ARM64 = 'arm64', 'amd64' }["$processor"]
    if (-not $arches) { throw "there is no agent for Windows on '$processor'" }
    foreach ($arch in $arches) {
        if ($carried[$arch]) {
            $hash, $text = $carried[$arch]
            $packed = [IO.MemoryStream]::new([Convert]::FromBase64String($text))
            Save-Stream ([IO.Compression.GZipStream]::new($packed, [IO.Compression.CompressionMode]::Decompress)) $file
            return Assert-Hash $file $hash
        }
    }
    Get-FromHubs $arches $file
}

function Invoke-Agent($file) {
    # Windows PowerShell would stop at a program's first line of standard error.
    $ErrorActionPreference = 'Continue'
    $enrolment | & $file --service install 2>&1 | ForEach-Object { "$_" }
    if ($LASTEXITCODE -ne 0) { throw "the agent could not install itself: status $LASTEXITCODE" }
}

function Install-Agent($carried) {
    if (-not $env:ProgramFiles) { throw 'this installer is for Windows' }
    # Only administrators can write here, so nobody can swap the program before it runs.
    $work = [IO.Path]::Combine($env:ProgramFiles, "pinch-agent-$([guid]::NewGuid())")
    try { $null = [IO.Directory]::CreateDirectory($work) }
    catch [UnauthorizedAccessException] { throw 'this installer needs an administrator: use "Run as administrator"' }
    try {
        $file = [IO.Path]::Combine($work, 'pinch-agent.exe')
        Get-Agent $carried $file
        Invoke-Agent $file
    } finally {
        # A virus scanner may still have the program open.
        try { [IO.Directory]::Delete($work, $true) } catch { Write-Warning "could not delete $work" }
    }
}

$carried = @{}
@AGENTS@
try { Install-Agent $carried } catch {
    $Host.UI.WriteErrorLine("pinch: $($_.Exception.Message)")
    exit 1
}
exit 0
