# The identifying lines of each system's release files, and what Salt 3007.1 makes of them:
# os|os_family|osfullname|osrelease|osmajorrelease|oscodename|osfinger
debian-12:
  grains: "Debian|Debian|Debian GNU/Linux|12|12|bookworm|Debian-12"
  files:
    etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
      NAME="Debian GNU/Linux"
      VERSION_ID="12"
      VERSION="12 (bookworm)"
      VERSION_CODENAME="bookworm"
      ID="debian"
    etc/debian_version: |
      12.7
ubuntu-24.04:
  grains: "Ubuntu|Debian|Ubuntu|24.04|24|noble|Ubuntu-24.04"
  files:
    etc/os-release: |
      PRETTY_NAME="Ubuntu 24.04.1 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04.1 LTS (Noble Numbat)"
      VERSION_CODENAME="noble"
      ID="ubuntu"
      ID_LIKE="debian"
    etc/lsb-release: |
      DISTRIB_ID=Ubuntu
      DISTRIB_RELEASE=24.04
      DISTRIB_CODENAME=noble
      DISTRIB_DESCRIPTION="Ubuntu 24.04.1 LTS"
rhel-9:
  grains: "RedHat|RedHat|Red Hat Enterprise Linux|9.4|9|Plow|Red Hat Enterprise Linux-9"
  files:
    etc/os-release: |
      NAME="Red Hat Enterprise Linux"
      VERSION="9.4 (Plow)"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Red Hat Enterprise Linux 9.4 (Plow)"
      CPE_NAME="cpe:/o:redhat:enterprise_linux:9::baseos"
almalinux-9:
  grains: "AlmaLinux|RedHat|AlmaLinux|9.4|9|Seafoam Ocelot|AlmaLinux-9"
  files:
    etc/os-release: |
      NAME="AlmaLinux"
      VERSION="9.4 (Seafoam Ocelot)"
      ID="almalinux"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="AlmaLinux 9.4 (Seafoam Ocelot)"
centos-stream-9:
  grains: "CentOS Stream|RedHat|CentOS Stream|9|9|CentOS Stream 9|CentOS Stream-9"
  files:
    etc/os-release: |
      NAME="CentOS Stream"
      VERSION="9"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="9"
      PRETTY_NAME="CentOS Stream 9"
    etc/centos-release: |
      CentOS Stream release 9
amazon-2023:
  grains: "Amazon|RedHat|Amazon Linux|2023|2023|Amazon Linux 2023|Amazon Linux-2023"
  files:
    etc/os-release: |
      NAME="Amazon Linux"
      VERSION="2023"
      ID="amzn"
      ID_LIKE="fedora"
      VERSION_ID="2023"
      PRETTY_NAME="Amazon Linux 2023"
oracle-8:
  grains: "OEL|RedHat|Oracle Linux Server|8.10|8|Oracle Linux Server 8.10|Oracle Linux Server-8"
  files:
    etc/os-release: |
      NAME="Oracle Linux Server"
      VERSION="8.10"
      ID="ol"
      ID_LIKE="fedora"
      VERSION_ID="8.10"
      PRETTY_NAME="Oracle Linux Server 8.10"
tumbleweed:
  grains: "SUSE|Suse|openSUSE Tumbleweed|20240901|20240901|openSUSE Tumbleweed|openSUSE Tumbleweed-20240901"
  files:
    etc/os-release: |
      NAME="openSUSE Tumbleweed"
      ID="opensuse-tumbleweed"
      ID_LIKE="opensuse suse"
      VERSION_ID="20240901"
      PRETTY_NAME="openSUSE Tumbleweed"
      CPE_NAME="cpe:/o:opensuse:tumbleweed:20240901"
alpine-3.20:
  grains: "Alpine|Alpine|Alpine Linux|3.20.3|3|Alpine Linux v3.20|Alpine Linux-3"
  files:
    etc/os-release: |
      NAME="Alpine Linux"
      ID="alpine"
      VERSION_ID="3.20.3"
      PRETTY_NAME="Alpine Linux v3.20"
centos7:
  grains: "CentOS|RedHat|CentOS Linux|7.1.1503|7|CentOS Linux 7 (Core)|CentOS Linux-7"
  files:
    etc/os-release: |
      NAME="CentOS Linux"
      VERSION="7 (Core)"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="7"
      PRETTY_NAME="CentOS Linux 7 (Core)"
      CPE_NAME="cpe:/o:centos:centos:7"
    etc/centos-release: |
      CentOS Linux release 7.1.1503 (Core)
rocky:
  grains: "Rocky|RedHat|Rocky Linux|8.4|8|Green Obsidian|Rocky Linux-8"
  files:
    etc/os-release: |
      NAME="Rocky Linux"
      VERSION="8.4 (Green Obsidian)"
      ID="rocky"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="8.4"
      PRETTY_NAME="Rocky Linux 8.4 (Green Obsidian)"
      CPE_NAME="cpe:/o:rocky:rocky:8.4:GA"
    etc/centos-release: |
      Rocky Linux release 8.4 (Green Obsidian)
fedora30:
  grains: "Fedora|RedHat|Fedora|30|30||Fedora-30"
  files:
    etc/os-release: |
      NAME=Fedora
      VERSION="30 (Thirty)"
      ID=fedora
      VERSION_ID=30
      VERSION_CODENAME=""
      PRETTY_NAME="Fedora 30 (Thirty)"
      CPE_NAME="cpe:/o:fedoraproject:fedora:30"
sles12:
  grains: "SUSE|Suse|SLES|12.1|12|SUSE Linux Enterprise Server 12 SP1|SLES-12"
  files:
    etc/os-release: |
      NAME="SLES"
      VERSION="12-SP1"
      VERSION_ID="12.1"
      PRETTY_NAME="SUSE Linux Enterprise Server 12 SP1"
      ID="sles"
      CPE_NAME="cpe:/o:suse:sles:12:sp1"
opensuse15:
  grains: "SUSE|Suse|Leap|15.2|15|openSUSE Leap 15.2|Leap-15"
  files:
    etc/os-release: |
      NAME="openSUSE Leap"
      VERSION="15.2"
      ID="opensuse-leap"
      ID_LIKE="suse opensuse"
      VERSION_ID="15.2"
      PRETTY_NAME="openSUSE Leap 15.2"
      CPE_NAME="cpe:/o:opensuse:leap:15.2"
arch:
  grains: "Arch|Arch|Arch Linux|||Arch Linux|"
  files:
    etc/os-release: |
      NAME="Arch Linux"
      PRETTY_NAME="Arch Linux"
      ID=arch
debiantesting:
  grains: "Debian|Debian|Debian GNU/Linux|bookworm/sid||bookworm|Debian-bookworm/sid"
  files:
    etc/os-release: |
      PRETTY_NAME="Debian GNU/Linux bookworm/sid"
      NAME="Debian GNU/Linux"
      VERSION_CODENAME=bookworm
      ID=debian
    etc/debian_version: |
      bookworm/sid
raspbian8:
  grains: "Raspbian|Debian|Raspbian GNU/Linux|8|8|Raspbian GNU/Linux 8 (jessie)|Raspbian-8"
  files:
    etc/os-release: |
      PRETTY_NAME="Raspbian GNU/Linux 8 (jessie)"
      NAME="Raspbian GNU/Linux"
      VERSION_ID="8"
      VERSION="8 (jessie)"
      ID=raspbian
      ID_LIKE=debian
    etc/debian_version: |
      8.0
