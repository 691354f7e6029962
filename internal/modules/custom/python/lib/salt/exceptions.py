class SaltException(Exception):
    def __init__(self, message=""):
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message="", info=None):
        self.error = self.strerror_without_changes = str(message)
        self.info = info
        super().__init__("{}: {}".format(message, info) if info else message)


class SaltInvocationError(SaltException, TypeError):
    pass


class SaltRenderError(SaltException):
    def __init__(self, message, line_num=None, buf="", marker="", trace=None):
        super().__init__(message if line_num is None else "{}; line {}".format(message, line_num))
        self.error, self.line_num = message, line_num


class SaltSystemExit(SystemExit):
    def __init__(self, code=0, msg=None):
        super().__init__(msg or code)


def _derive(base, names):
    globals().update((name, type(name, (base,), {})) for name in names.split())


_derive(CommandExecutionError, "ArgumentValueError CheckError InvalidConfigError InvalidEntityError")
_derive(
    SaltException,
    """AuthenticationError AuthorizationError CommandNotFoundError FileLockError InvalidKeyError LoaderError MinionError
    NotImplemented PkgParseError SaltCacheError SaltClientError SaltClientTimeout SaltConfigurationError
    SaltDeserializationError SaltMasterError SaltReqTimeoutError SaltRunnerError TemplateError TimedProcTimeoutError
    TimeoutError""",
)
