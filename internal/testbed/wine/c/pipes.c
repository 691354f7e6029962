/* Starts a command line on small overlapped pipes, as OpenSSH for Windows does, and relays its input and output. */
#include <windows.h>
#include <stdio.h>

static DWORD WINAPI relay(void *argument) {
	HANDLE *ends = argument;
	char buffer[32768];
	DWORD count;

	while (ReadFile(ends[0], buffer, sizeof buffer, &count, NULL) && count && WriteFile(ends[1], buffer, count, &count, NULL)) {
	}
	CloseHandle(ends[1]);
	return 0;
}

/* Returns the child's end. */
static HANDLE open_pipe(HANDLE *ours, DWORD direction, DWORD access) {
	SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
	char name[64];

	sprintf(name, "\\\\.\\pipe\\pinch-test.%lu.%lu", GetCurrentProcessId(), direction);
	*ours = CreateNamedPipeA(name, direction, PIPE_TYPE_BYTE, 1, 4096, 4096, 0, NULL);
	return CreateFileA(name, access | FILE_READ_ATTRIBUTES, 0, &inherited, OPEN_EXISTING, FILE_FLAG_OVERLAPPED, NULL);
}

int main(void) {
	static WCHAR line[32768];
	HANDLE input[2] = {GetStdHandle(STD_INPUT_HANDLE)}, output[2] = {NULL, GetStdHandle(STD_OUTPUT_HANDLE)};
	STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
	PROCESS_INFORMATION child;
	DWORD status;

	startup.hStdInput = open_pipe(&input[1], PIPE_ACCESS_OUTBOUND, GENERIC_READ);
	startup.hStdOutput = open_pipe(&output[0], PIPE_ACCESS_INBOUND, GENERIC_WRITE);
	GetEnvironmentVariableW(L"PINCH_TEST_COMMAND_LINE", line, ARRAYSIZE(line));
	if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
		return 127;
	}
	CloseHandle(startup.hStdInput);
	CloseHandle(startup.hStdOutput);
	CreateThread(NULL, 0, relay, input, 0, NULL);
	relay(output);
	WaitForSingleObject(child.hProcess, INFINITE);
	GetExitCodeProcess(child.hProcess, &status);
	return status;
}
