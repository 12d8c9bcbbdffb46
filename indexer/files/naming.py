"""What the name of a file or folder says about whether to look at it. Content decides a file's format."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RAW_EXTENSIONS = _words(
    """dng cr2 cr3 crw nef nrw arw arq sr2 srf raf orf ori rw2 rwl raw pef srw 3fr fff iiq erf kdc dcr k25
    mrw mef mos"""
)
PHOTO_EXTENSIONS = RAW_EXTENSIONS | _words(
    """jpg jpeg jpe jfif jif jfi pjp pjpeg jps insp mpo png apng pns webp avif avifs gif bmp dib tif tiff
    heic heics heif heifs hif"""
)
VIDEO_EXTENSIONS = _words(
    "mp4 m4v mov qt avi mkv webm mts m2ts m2t mpg mpeg mod tod vob 3gp 3g2 wmv asf flv ogv dv mxf insv"
)
MEDIA_EXTENSIONS = PHOTO_EXTENSIONS | VIDEO_EXTENSIONS
UNREAD_EXTENSIONS = _words(
    """jxl jp2 j2k j2c jpf jpx jph jxr wdp hdp bpg flif psd psb xcf kra ora afphoto pspimage pxd x3f gpr eip
    lfp livp tga pcx pcd pct pict ppm pgm pbm pnm pam pfm exr hdr dpx dds qoi sgi ras wbmp xbm xpm ico icns
    svg svgz eps ai wmf emf fit fits dcm"""
)
"""Pictures in formats that are not decoded."""
SIDECAR_EXTENSIONS = _words("xmp json")
COMPANION_EXTENSIONS = _words("aae pp3 dop arp on1 acr cos cot cop cof comask pto lrv lrf")
"""What editors and cameras keep beside each photo or video. A scan has no time to open them."""
OTHER_EXTENSIONS = _words("thm db ini dat log md yml yaml toml plist lrcat npy npz pyc ts rs go")
"""Of files that are no photos, beyond those that `mimetypes` knows."""

LEFTOVER = re.compile(
    r".*(_original|~|\.(bak|old|orig|tmp|temp|part|partial|crdownload|download))", re.DOTALL
)
"""What editors and downloads leave behind."""
SYSTEM_FOLDERS = re.compile(
    r"\..*|@eadir|[@#$]recycle(\.bin)?|recycle[rd]|#snapshot|@recently-snapshot|@__thumb|__macosx"
    r"|system volume information|lost\+found|.*\.lrdata",
    re.IGNORECASE | re.DOTALL,
)
"""Hidden folders, recycle bins, snapshots, and the previews of a NAS or of Lightroom."""
PACKAGES = re.compile(
    r".+\.((migrated)?(photos?|ap)library|lrlibrary|cocatalog|imovielibrary|fcpbundle|theater|app)"
    r"|(iphoto|aperture) library",
    re.IGNORECASE | re.DOTALL,
)
"""Folders that a program keeps for itself. They mix its previews, and deleted photos, with the originals."""
ORIGINALS_IN_PACKAGES = ("originals", "masters", "original media")


def is_video_name(path: str) -> bool:
    return path.rpartition(".")[2].lower() in VIDEO_EXTENSIONS
