/* Starts a command line exactly as it is given, which Wine's loader cannot. */
#include <windows.h>

int main(void) {
	static WCHAR line[32768];
	STARTUPINFOW startup = {
		.cb = sizeof startup,
		.dwFlags = STARTF_USESTDHANDLES,
		.hStdInput = GetStdHandle(STD_INPUT_HANDLE),
		.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
		.hStdError = GetStdHandle(STD_ERROR_HANDLE),
	};
	PROCESS_INFORMATION process;
	DWORD status;

	GetEnvironmentVariableW(L"PINCH_TEST_COMMAND_LINE", line, ARRAYSIZE(line));
	SetEnvironmentVariableW(L"PINCH_TEST_COMMAND_LINE", NULL);
	if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process)) {
		return 127;
	}
	WaitForSingleObject(process.hProcess, INFINITE);
	GetExitCodeProcess(process.hProcess, &status);
	return status;
}
