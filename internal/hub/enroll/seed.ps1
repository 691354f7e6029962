#ps1_sysnative
# cloudbase-init runs a copy of this file, so the disc is found by its label.
foreach ($drive in [IO.DriveInfo]::GetDrives()) {
    if ($drive.IsReady -and $drive.DriveType -eq 'CDRom' -and $drive.VolumeLabel -eq 'CIDATA') {
        & ($drive.Name + 'install.ps1')
        exit $LASTEXITCODE
    }
}
$Host.UI.WriteErrorLine('pinch: no drive has the disc CIDATA')
exit 1
