; Inno Setup's recipe. other_packages.py defines Version, App and Icon.

[Setup]
AppId=org.tbdesk.tbdesk
AppName=tbdesk
AppVersion={#Version}
DefaultDirName={autopf}\tbdesk
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
LicenseFile={#App}\LICENSE.txt
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\tbdesk.exe
SolidCompression=yes
WizardStyle=modern

[Tasks]
Name: "explorer"; Description: "Add ""Open with tbdesk"" to the menu of folders"
Name: "desktopicon"; Description: "{cm:CreateDesktopIcon}"; Flags: unchecked

[InstallDelete]
; An older version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#App}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\tbdesk"; Filename: "{app}\tbdesk.exe"; AppUserModelID: "org.tbdesk.tbdesk"
Name: "{autodesktop}\tbdesk"; Filename: "{app}\tbdesk.exe"; AppUserModelID: "org.tbdesk.tbdesk"; Tasks: desktopicon

[Registry]
Root: HKA; Subkey: "Software\Classes\.tbdesk"; ValueType: string; ValueData: "tbdesk.workspace"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\tbdesk.workspace"; ValueType: string; ValueData: "tbdesk workspace"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\tbdesk.workspace\shell\open\command"; ValueType: string; ValueData: """{app}\tbdesk.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\Applications\tbdesk.exe"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Applications\tbdesk.exe\shell\open\command"; ValueType: string; ValueData: """{app}\tbdesk.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\Directory\shell\tbdesk"; ValueType: string; ValueData: "Open with tbdesk"; Flags: uninsdeletekey; Tasks: explorer
Root: HKA; Subkey: "Software\Classes\Directory\shell\tbdesk\command"; ValueType: string; ValueData: """{app}\tbdesk.exe"" ""%1"""; Tasks: explorer

[Run]
Filename: "{app}\tbdesk.exe"; Description: "{cm:LaunchProgram,tbdesk}"; Flags: nowait postinstall skipifsilent
