/* Stands in for powershell.exe: runs a script of this machine with the same arguments and standard streams. */
#include <windows.h>

int main(int argc, char **argv) {
	LONG(WINAPI * spawn)(char **argv, int wait) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");

	argv[0] = SCRIPT;
	return spawn(argv, TRUE);
}
