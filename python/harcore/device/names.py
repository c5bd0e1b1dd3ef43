"""Checks an export's name, from which its types, functions, files and CMake target are named."""

import re

_LONGEST = 63

#: Patterns of the names that are taken, by what the name would clash with.
_TAKEN = {
    "the type {name}_t, or a function such as {name}_init, of C, POSIX or Arduino": r"""
        (atomic_)?u?_?int(_fast|_least)?(\d+|max|ptr) (atomic_)?(char\d+|wchar|size|ptrdiff) atomic
        (u?int|[bm]?float|poly)\d+(x\d+)* pthread(_\w+)? posix_\w+ cookie_\w+ float double nullptr
        (blkcnt|fpos|fsblkcnt|fsfilcnt|glob|ino|off|rlim)(64)? (l|ll|imax)?div (u_)?(quad|register)
        error errno rsize ssize blksize max_align mbstate wint wctrans nothrow align_val
        [cd]addr cc clock clockid cnd comparison_fn cpu_set dev femode fexcept fpregset fsid gid uid
        greg gregset id idtype in_addr in_port key loff [mu]context mode mqd mtx nfds nlink physadr
        pid re_dfa (active|s)_reg reg_errcode reg_syntax regmatch regoff sa_family sbintime sem
        sig sig_atomic sigevent sighandler siginfo sigset sigval socklen speed stack s?useconds
        tcflag thrd thrd_start timer tss tss_dtor msglen msgqnum shmatt constraint_handler
        pin_size (?i:re_char)
    """,
    "the header {name}.h of C, POSIX or Arduino, even where file names ignore case": r"""(?i)
        aio aliases alloca ar argp argz arm_(acle|bf16|cde|cmse|fp16|mve|mve_types|neon|sve) assert
        byteswap complex cpio ctype devctl dirent dlfcn elf endian envlock envz err errno error
        execinfo fastmath fcntl features fenv float fmtmsg fnmatch fpu_control fstab fts ftw gconv
        gcov getopt glob grp gshadow iconv ieee754 ieeefp ifaddrs inttypes iso646 langinfo lastlog
        libgen libintl limits link locale malloc math mcheck memory [a-z0-9]*intrin
        mntent monetary mqueue
        ndbm netdb newlib nl_types nss obstack paths poll printf proc_service pthread pty pwd
        re_comp reent regdef regex regexp resolv sched search semaphore setjmp sgtty shadow signal
        spawn stab std(align|arg|atomic|bit|bool|ckdint|def|fix|int|io|io_ext|lib|noreturn)
        strings? syscall sysexits syslimits syslog tar termios? tgmath thread_db threads time ttyent
        uchar ucontext ulimit unctrl unistd unwind utime utmpx? values varargs wait wchar wctype
        wordexp xlocale arduino pins_arduino variant binary mbed wstring wcharacter print printable
        stream serial hardwareserial softwareserial ringbuffer wire spi eeprom client server udp
        ipaddress new
    """,
    "a target or keyword of CMake": r"""
        all clean help install preinstall depend edit_cache rebuild_cache list_install_components
        package_source default_target cmake_\w+ Makefile CMakeFiles ALL_BUILD ZERO_CHECK INSTALL
        RUN_TESTS debug optimized general PUBLIC PRIVATE INTERFACE LINK_(PUBLIC|PRIVATE) gcc
        LINK_INTERFACE_LIBRARIES
    """,
    "harcore's own names": r"(?i) harcore zephyr_interface self_test two_slots slot",
}


def check_name(name: object) -> None:
    """Raises a `ValueError` unless firmware with this name compiles in any standard program."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        raise ValueError(f"name must be a C identifier such as wrist, from a letter, not {name!r}.")
    if len(name) > _LONGEST:
        raise ValueError(f"name must have at most {_LONGEST} characters, not {len(name)}.")
    for clash, patterns in _TAKEN.items():
        if re.fullmatch("|".join(patterns.split()), name):
            raise ValueError(
                f"The name {name!r} is taken: it would clash with {clash.format(name=name)}. "
                f"Choose another, such as 'my_{name.lower()}'."
            )
