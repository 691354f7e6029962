@echo off
rem Installs Pinch's agent. Right-click this file and choose "Run as administrator".
setlocal
rem PowerShell 7 leaves a path of modules that Windows PowerShell cannot load.
set PSModulePath=
"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "%~dp0install.ps1"
set status=%errorlevel%
rem This keeps a window open to be read, and does not wait where there is no keyboard.
"%SystemRoot%\System32\timeout.exe" /t 30 2>nul
exit /b %status%
