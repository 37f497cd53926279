; NSIS's recipe for an installer that needs no administrator. other_packages.py defines VERSION, APP, ICON and OUTPUT.

; Debian's NSIS can make a 64-bit installer, which Wine runs without 32-bit libraries. NSIS for Windows cannot.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Target x86-unicode
!endif
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES "Software\Classes"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\tbdesk"
!define OPEN '"$INSTDIR\tbdesk.exe" --reuse-window'

Name "tbdesk"
OutFile "${OUTPUT}"
BrandingText "tbdesk ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\tbdesk"
InstallDirRegKey HKCU "${UNINSTALL}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN "$INSTDIR\tbdesk.exe"
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; The file of a running program cannot be opened for writing.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close tbdesk first." /SD IDCANCEL IDRETRY`
      Abort "tbdesk is still running."
    ${EndIf}
  ${Loop}
!macroend

; The user may have chosen a folder that has other files too, so only tbdesk's own are removed.
!macro RemoveApp
  !insertmacro WaitUntilClosed tbdesk.exe
  !insertmacro WaitUntilClosed tbdesk-console.exe
  ${If} ${FileExists} "$INSTDIR\_internal\tbdesk\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "$INSTDIR\tbdesk.exe"
  Delete "$INSTDIR\tbdesk-console.exe"
  DeleteRegKey HKCU "${CLASSES}\Directory\shell\tbdesk"
  DeleteRegKey HKCU "${CLASSES}\Directory\Background\shell\tbdesk"
  DeleteRegKey HKCU "${CLASSES}\Drive\shell\tbdesk"
!macroend

; A drive's path ends in a backslash, which would escape the closing quote. So "\." follows the path.
!macro AddToFolderMenu CLASS PATH
  WriteRegStr HKCU "${CLASSES}\${CLASS}\shell\tbdesk" "" "Open with tbdesk"
  WriteRegStr HKCU "${CLASSES}\${CLASS}\shell\tbdesk" Icon "$INSTDIR\tbdesk.exe"
  WriteRegStr HKCU "${CLASSES}\${CLASS}\shell\tbdesk\command" "" '${OPEN} "${PATH}\."'
!macroend

Section "tbdesk"
  SectionIn RO
  !insertmacro RemoveApp ; An older version's libraries must not mix with these.
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\tbdesk.lnk" "$INSTDIR\tbdesk.exe"

  WriteRegStr HKCU "${CLASSES}\.tbdesk" "" "tbdesk.workspace"
  WriteRegStr HKCU "${CLASSES}\tbdesk.workspace" "" "tbdesk workspace"
  WriteRegStr HKCU "${CLASSES}\tbdesk.workspace\DefaultIcon" "" "$INSTDIR\tbdesk.exe,0"
  WriteRegStr HKCU "${CLASSES}\tbdesk.workspace\shell\open\command" "" '${OPEN} "%1"'
  WriteRegStr HKCU "${CLASSES}\Applications\tbdesk.exe\shell\open\command" "" '${OPEN} "%1"'

  WriteRegStr HKCU "${UNINSTALL}" DisplayName "tbdesk"
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\tbdesk.exe"
  WriteRegStr HKCU "${UNINSTALL}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1
SectionEnd

Section '"Open with tbdesk" on folders'
  !insertmacro AddToFolderMenu Directory "%1"
  !insertmacro AddToFolderMenu Directory\Background "%V"
  !insertmacro AddToFolderMenu Drive "%1"
SectionEnd

Section /o "Desktop shortcut"
  CreateShortcut /NoWorkingDir "$DESKTOP\tbdesk.lnk" "$INSTDIR\tbdesk.exe"
SectionEnd

Section "-Tell Explorer"
  ${RefreshShellIcons}
SectionEnd

; The user's settings and workspaces stay.
Section Uninstall
  !insertmacro RemoveApp
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\tbdesk.lnk"
  Delete "$DESKTOP\tbdesk.lnk"
  DeleteRegKey HKCU "${CLASSES}\.tbdesk"
  DeleteRegKey HKCU "${CLASSES}\tbdesk.workspace"
  DeleteRegKey HKCU "${CLASSES}\Applications\tbdesk.exe"
  DeleteRegKey HKCU "${UNINSTALL}"
  ${RefreshShellIcons}
SectionEnd
