/* Stands in for netapi32.dll, of which Wine has only stubs. It keeps one user and one group.
   The prototypes and structures are those of the SDK's headers, so a call that is laid out wrongly goes wrong here too. */
#include <windows.h>
#include <lm.h>
#include <sddl.h>

#define CALL NET_API_STATUS WINAPI
#define LOCAL(check) if (server || !(check)) return ERROR_INVALID_PARAMETER

static USER_INFO_4 user;
static LPWSTR group;
static LOCALGROUP_MEMBERS_INFO_2 members[8];
static DWORD memberCount, lent;

static LPWSTR keep(LPCWSTR text) { return _wcsdup(text ? text : L""); }
static BOOL same(LPCWSTR held, LPCWSTR name) { return held && !_wcsicmp(held, name); }

static NET_API_STATUS lend(LPBYTE *buffer, const void *content, size_t size) {
	*buffer = size ? (lent++, memcpy(malloc(size), content, size)) : NULL;
	return NERR_Success;
}

static NET_API_STATUS list(LPBYTE *buffer, LPDWORD read, LPDWORD total, const void *entries, DWORD count, size_t size) {
	*read = *total = count;
	return lend(buffer, entries, count * size);
}

static int place(PSID sid) {
	for (DWORD i = 0; i < memberCount; i++)
		if (EqualSid(members[i].lgrmi2_sid, sid)) return i;
	return -1;
}

CALL NetApiBufferFree(LPVOID buffer) {
	memset(buffer, 0xff, _msize(buffer));
	free(buffer);
	lent--;
	return NERR_Success;
}

CALL NetGetJoinInformation(LPCWSTR server, LPWSTR *name, PNETSETUP_JOIN_STATUS status) { return ERROR_NOT_SUPPORTED; }

/* This also fails once any buffer has been left unfreed. */
CALL NetUserEnum(LPCWSTR server, DWORD level, DWORD filter, LPBYTE *buffer, DWORD most, LPDWORD read, LPDWORD total, LPDWORD resume) {
	LOCAL(level == 0 && filter == FILTER_NORMAL_ACCOUNT && most == MAX_PREFERRED_LENGTH && !resume && !lent);
	return list(buffer, read, total, &(USER_INFO_0){user.usri4_name}, !!user.usri4_name, sizeof(USER_INFO_0));
}

CALL NetUserAdd(LPCWSTR server, DWORD level, LPBYTE buffer, LPDWORD fault) {
	USER_INFO_1 *given = (void *)buffer;

	LOCAL(level == 1 && !fault && given->usri1_priv == USER_PRIV_USER && given->usri1_flags == (UF_SCRIPT | UF_NORMAL_ACCOUNT));
	if (!given->usri1_password || wcscmp(given->usri1_password, L"s\u00e9cret")) return NERR_PasswordTooShort;
	user = (USER_INFO_4){.usri4_name = keep(given->usri1_name), .usri4_flags = given->usri1_flags, .usri4_acct_expires = TIMEQ_FOREVER,
		.usri4_bad_pw_count = 3, .usri4_num_logons = 4};
	ConvertStringSidToSidW(L"S-1-5-21-1-2-3-1001", &user.usri4_user_sid);
	return NERR_Success;
}

CALL NetUserGetInfo(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE *buffer) {
	LOCAL(level == 4);
	return same(user.usri4_name, name) ? lend(buffer, &user, sizeof user) : NERR_UserNotFound;
}

CALL NetUserSetInfo(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE buffer, LPDWORD fault) {
#define GIVEN(n, field) ((USER_INFO_##n *)buffer)->usri##n##_##field
#define SET(n, field, copy) case n: user.usri4_##field = copy(GIVEN(n, field)); return NERR_Success
	LOCAL(!fault);
	if (!same(user.usri4_name, name)) return NERR_UserNotFound;
	switch (level) {
		SET(0, name, keep);
		SET(4, password_expired, );
		SET(1006, home_dir, keep);
		SET(1007, comment, keep);
		SET(1008, flags, );
		SET(1009, script_path, keep);
		SET(1011, full_name, keep);
		SET(1017, acct_expires, );
		SET(1052, profile, keep);
		SET(1053, home_dir_drive, keep);
	case 1003:
		return wcslen(GIVEN(1003, password)) < 6 ? NERR_PasswordTooShort : NERR_Success;
	}
	return ERROR_INVALID_LEVEL;
}

CALL NetUserGetLocalGroups(LPCWSTR server, LPCWSTR name, DWORD level, DWORD flags, LPBYTE *buffer, DWORD most, LPDWORD read, LPDWORD total) {
	LOCAL(level == 0 && flags == 0 && most == MAX_PREFERRED_LENGTH);
	return list(buffer, read, total, &(LOCALGROUP_USERS_INFO_0){group}, place(user.usri4_user_sid) >= 0, sizeof(LOCALGROUP_USERS_INFO_0));
}

CALL NetUserDel(LPCWSTR server, LPCWSTR name) {
	LOCAL(same(user.usri4_name, name));
	user.usri4_name = NULL;
	return NERR_Success;
}

CALL NetLocalGroupEnum(LPCWSTR server, DWORD level, LPBYTE *buffer, DWORD most, LPDWORD read, LPDWORD total, PDWORD_PTR resume) {
	LOCAL(level == 0 && most == MAX_PREFERRED_LENGTH && !resume);
	return list(buffer, read, total, &(LOCALGROUP_INFO_0){group}, !!group, sizeof(LOCALGROUP_INFO_0));
}

CALL NetLocalGroupAdd(LPCWSTR server, DWORD level, LPBYTE buffer, LPDWORD fault) {
	LOCAL(level == 0 && !fault);
	group = keep(((LOCALGROUP_INFO_0 *)buffer)->lgrpi0_name);
	return NERR_Success;
}

CALL NetLocalGroupGetInfo(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE *buffer) {
	LOCAL(level == 1);
	return same(group, name) ? lend(buffer, &(LOCALGROUP_INFO_1){group, L""}, sizeof(LOCALGROUP_INFO_1)) : NERR_GroupNotFound;
}

CALL NetLocalGroupDel(LPCWSTR server, LPCWSTR name) {
	LOCAL(same(group, name));
	group = NULL;
	return NERR_Success;
}

CALL NetLocalGroupGetMembers(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE *buffer, DWORD most, LPDWORD read, LPDWORD total, PDWORD_PTR resume) {
	LOCAL(same(group, name) && level == 2 && most == MAX_PREFERRED_LENGTH && !resume);
	return list(buffer, read, total, members, memberCount, sizeof *members);
}

/* Any member but the user is one whose account is gone. */
CALL NetLocalGroupAddMembers(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE buffer, DWORD count) {
	PSID sid = ((LOCALGROUP_MEMBERS_INFO_0 *)buffer)->lgrmi0_sid;
	BOOL known = user.usri4_name && EqualSid(sid, user.usri4_user_sid);

	LOCAL(same(group, name) && level == 0 && count == 1);
	if (place(sid) >= 0) return ERROR_MEMBER_IN_ALIAS;
	members[memberCount++] = (LOCALGROUP_MEMBERS_INFO_2){
		memcpy(malloc(GetLengthSid(sid)), sid, GetLengthSid(sid)), known ? SidTypeUser : SidTypeDeletedAccount, known ? L"PC\\Bob" : L"CORP\\"};
	return NERR_Success;
}

CALL NetLocalGroupDelMembers(LPCWSTR server, LPCWSTR name, DWORD level, LPBYTE buffer, DWORD count) {
	int at = place(((LOCALGROUP_MEMBERS_INFO_0 *)buffer)->lgrmi0_sid);

	LOCAL(same(group, name) && level == 0 && count == 1);
	if (at < 0) return ERROR_MEMBER_NOT_IN_ALIAS;
	members[at] = members[--memberCount];
	return NERR_Success;
}
