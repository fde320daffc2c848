export function connectMicrophone() {}
